//! Sorts that give the same order as the GNU C++ library's, for the few tables whose order depends on how
//! ties fall or on a comparison that is not transitive. Anywhere else, use Rust's sorts.

/// `std::sort`: quicksort down to short runs, heapsort if that goes too deep, then insertion sort.
pub fn std_sort<T>(items: &mut [T], mut less: impl FnMut(&T, &T) -> bool) {
    if let Some(log) = items.len().checked_ilog2() {
        partition_into_short_runs(items, 2 * log, &mut less);
        insertion_sort(items, &mut less);
    }
}

fn partition_into_short_runs<T>(mut items: &mut [T], mut depth: u32, less: &mut impl FnMut(&T, &T) -> bool) {
    while items.len() > 16 {
        if depth == 0 {
            return heapsort(items, less);
        }
        depth -= 1;
        items.swap(0, median(items, [1, items.len() / 2, items.len() - 1], less));
        let (mut low, mut high) = (1, items.len());
        loop {
            while low < items.len() && less(&items[low], &items[0]) {
                low += 1;
            }
            high -= 1;
            while high > 0 && less(&items[0], &items[high]) {
                high -= 1;
            }
            if low >= high {
                break;
            }
            items.swap(low, high);
            low += 1;
        }
        let (lower, upper) = items.split_at_mut(low);
        partition_into_short_runs(upper, depth, less);
        items = lower;
    }
}

fn median<T>(items: &[T], [a, b, c]: [usize; 3], less: &mut impl FnMut(&T, &T) -> bool) -> usize {
    let mut less = |x: usize, y: usize| less(&items[x], &items[y]);
    let (low, high) = if less(a, b) { (a, b) } else { (b, a) };
    if less(high, c) {
        high
    } else if less(low, c) {
        c
    } else {
        low
    }
}

fn heapsort<T>(items: &mut [T], less: &mut impl FnMut(&T, &T) -> bool) {
    for top in (0..items.len() / 2).rev() {
        sift(items, top, less);
    }
    for end in (1..items.len()).rev() {
        items.swap(0, end);
        sift(&mut items[..end], 0, less);
    }
}

/// Sinks the item at `top` to a leaf, then lets it rise to its place.
fn sift<T>(heap: &mut [T], top: usize, less: &mut impl FnMut(&T, &T) -> bool) {
    let mut at = top;
    while 2 * at + 1 < heap.len() {
        let (left, right) = (2 * at + 1, 2 * at + 2);
        let child = if right == heap.len() || less(&heap[right], &heap[left]) { left } else { right };
        heap.swap(at, child);
        at = child;
    }
    while at > top && less(&heap[(at - 1) / 2], &heap[at]) {
        heap.swap(at, (at - 1) / 2);
        at = (at - 1) / 2;
    }
}

fn insertion_sort<T>(items: &mut [T], less: &mut impl FnMut(&T, &T) -> bool) {
    for next in 1..items.len() {
        let mut place = if less(&items[next], &items[0]) { 0 } else { next };
        while place > 1 && less(&items[next], &items[place - 1]) {
            place -= 1;
        }
        items[place..=next].rotate_right(1);
    }
}

/// `std::stable_sort`: a bottom-up merge sort of each half, and a last merge of the two.
pub fn std_stable_sort<T: Copy>(items: &mut [T], mut less: impl FnMut(&T, &T) -> bool) {
    let mut buffer = Vec::with_capacity(items.len());
    let middle = items.len().div_ceil(2);
    for half in <[_; 2]>::from(items.split_at_mut(middle)) {
        let mut run = 7;
        half.chunks_mut(run).for_each(|chunk| insertion_sort(chunk, &mut less));
        while run < half.len() {
            half.chunks_mut(2 * run).for_each(|pair| merge(pair, run, &mut buffer, &mut less));
            run *= 2;
        }
    }
    if items.len().is_multiple_of(2) {
        merge(items, middle, &mut buffer, &mut less);
    } else {
        // The second half is the shorter, so the merge runs from the back.
        items.reverse();
        merge(items, items.len() - middle, &mut buffer, &mut |a, b| less(b, a));
        items.reverse();
    }
}

fn merge<T: Copy>(
    items: &mut [T],
    middle: usize,
    buffer: &mut Vec<T>,
    less: &mut impl FnMut(&T, &T) -> bool,
) {
    if middle >= items.len() {
        return;
    }
    buffer.clear();
    buffer.extend_from_slice(&items[..middle]);
    let (mut left, mut right) = (0, middle);
    while left < middle {
        let place = left + right - middle;
        if right < items.len() && less(&items[right], &buffer[left]) {
            items[place] = items[right];
            right += 1;
        } else {
            items[place] = buffer[left];
            left += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(len: usize) -> Vec<(usize, usize)> {
        (0..len).map(|index| (index * 7919 % 13, index)).collect()
    }

    #[test]
    fn all_of_them_sort() {
        for len in 0..100 {
            let mut expected = sample(len);
            expected.sort();
            let (mut stable, mut quick, mut heap) = (sample(len), sample(len), sample(len));
            std_stable_sort(&mut stable, |a, b| a.0 < b.0);
            std_sort(&mut quick, |a, b| a < b);
            heapsort(&mut heap, &mut |a, b| a < b);
            assert_eq!([&stable, &quick, &heap], [&expected; 3]);
        }
    }
}
