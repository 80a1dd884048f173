//! A value as bytes, whose large arrays are used where they lie.
//!
//! An image is postcard's encoding, with each long run of bytes aligned. Only the program that wrote it can read it.

use std::borrow::{Borrow, Cow};
use std::cell::RefCell;
use std::io::{self, Write};
use std::ops::{Deref, Range};
use std::sync::Arc;

use bytemuck::{CheckedBitPattern, NoUninit};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An image must start at a multiple of this, or its arrays are copied.
pub const ALIGNMENT: usize = 8;
/// A shorter run of bytes is not aligned.
const LONG: usize = 64;

fn padding(position: usize, length: usize) -> usize {
    if length < LONG { 0 } else { position.next_multiple_of(ALIGNMENT) - position }
}

struct Writer<W> {
    out: W,
    /// Numbers come a byte or two at a time.
    pending: Vec<u8>,
    /// Of the first pending byte.
    position: usize,
}

impl<W: Write> Writer<W> {
    const BUFFER: usize = 1 << 16;

    #[inline(never)]
    fn pass_on(&mut self, more: &[u8]) -> postcard::Result<()> {
        self.position += self.pending.len() + more.len();
        let written = self.out.write_all(&self.pending).and_then(|()| self.out.write_all(more));
        self.pending.clear();
        written.map_err(|_| postcard::Error::SerializeBufferFull)
    }

    #[inline(never)]
    fn align(&mut self) {
        let end = (self.position + self.pending.len()).next_multiple_of(ALIGNMENT);
        self.pending.resize(end - self.position, 0);
    }
}

impl<W: Write> postcard::ser_flavors::Flavor for Writer<W> {
    type Output = ();

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        match bytes.len() {
            // A call of `memcpy` would cost more.
            ..=4 => bytes.iter().for_each(|byte| self.pending.push(*byte)),
            length => {
                if length >= LONG {
                    self.align();
                }
                if self.pending.len() + length > Self::BUFFER {
                    return self.pass_on(bytes);
                }
                self.pending.extend_from_slice(bytes);
            }
        }
        Ok(())
    }

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.pending.push(byte);
        Ok(())
    }

    fn finalize(mut self) -> postcard::Result<()> {
        self.pass_on(&[])
    }
}

pub fn write(value: &impl Serialize, out: impl Write) -> io::Result<()> {
    let writer = Writer { out, pending: Vec::new(), position: 0 };
    postcard::serialize_with_flavor(value, writer).map_err(io::Error::other)
}

/// For `#[serde(with)]`: a vector of plain data, copied as a whole.
pub mod in_bulk {
    use super::*;

    pub fn serialize<T: NoUninit, S: Serializer>(items: &[T], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(items))
    }

    pub fn deserialize<'de, T: CheckedBitPattern + 'static, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<T>, D::Error> {
        Flat::<[T]>::deserialize(from).map(|items| items.to_vec())
    }
}

struct Reader<'de> {
    bytes: &'de [u8],
    position: usize,
}

impl<'de> postcard::de_flavors::Flavor<'de> for Reader<'de> {
    type Remainder = ();
    type Source = &'de [u8];

    #[inline]
    fn pop(&mut self) -> postcard::Result<u8> {
        self.position += 1;
        self.bytes.get(self.position - 1).copied().ok_or(postcard::Error::DeserializeUnexpectedEnd)
    }

    fn size_hint(&self) -> Option<usize> {
        self.bytes.len().checked_sub(self.position)
    }

    #[inline]
    fn try_take_n(&mut self, length: usize) -> postcard::Result<&'de [u8]> {
        let start = self.position + padding(self.position, length);
        self.position = start.saturating_add(length);
        self.bytes.get(start..self.position).ok_or(postcard::Error::DeserializeUnexpectedEnd)
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Bytes in memory or in a mapped file.
pub type Owner = Arc<dyn AsRef<[u8]> + Send + Sync>;

thread_local! {
    /// The image that is being read. Serde has no other way to tell a [`Flat`].
    static READING: RefCell<Option<Owner>> = const { RefCell::new(None) };
}

/// What [`write`] wrote.
#[derive(Clone)]
pub struct Image {
    owner: Owner,
    range: Range<usize>,
}

impl Image {
    pub fn new(owner: Owner, range: Range<usize>) -> Self {
        Image { owner, range }
    }

    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        let reader = Reader { bytes: (*self.owner).as_ref().get(self.range.clone())?, position: 0 };
        READING.set(Some(self.owner.clone()));
        let value = T::deserialize(&mut postcard::Deserializer::from_flavor(reader));
        READING.set(None);
        value.ok()
    }
}

/// An array of plain data, or a string. One from an [`Image`] stays there until it is changed.
pub struct Flat<B: ToOwned + ?Sized + 'static> {
    /// If it is borrowed, it lives only as long as `owner`.
    items: Cow<'static, B>,
    owner: Option<Owner>,
}

impl<B: ToOwned + ?Sized> Flat<B> {
    pub fn new(items: B::Owned) -> Self {
        Flat { items: Cow::Owned(items), owner: None }
    }

    #[inline]
    pub fn to_mut(&mut self) -> &mut B::Owned {
        if let Cow::Borrowed(_) = self.items {
            self.leave_image();
        }
        match &mut self.items {
            Cow::Owned(items) => items,
            Cow::Borrowed(_) => unreachable!(),
        }
    }

    #[cold]
    #[inline(never)]
    fn leave_image(&mut self) {
        *self = Flat::new(B::to_owned(self));
    }

    fn in_place(items: &B) -> Self {
        let start = std::ptr::from_ref(items).cast::<u8>();
        let holds = |owner: &Owner| (**owner).as_ref().as_ptr_range().contains(&start);
        match READING.with_borrow(Clone::clone).filter(holds) {
            // SAFETY: the items lie in `owner`, which is shared and so never changes. It is kept beside them, and
            // no reference to them outlives `self`.
            owner @ Some(_) => Flat { items: Cow::Borrowed(unsafe { &*std::ptr::from_ref(items) }), owner },
            None => Flat::new(items.to_owned()),
        }
    }
}

impl<T: Clone> Flat<[T]> {
    /// Makes room for `capacity` items in all, with at most one copy.
    pub fn reserve_total(&mut self, capacity: usize) {
        if self.owner.is_some() {
            let mut items = Vec::with_capacity(capacity.max(self.len()));
            items.extend_from_slice(self);
            *self = Flat::new(items);
        }
        let more = capacity.saturating_sub(self.len());
        self.to_mut().reserve(more);
    }
}

impl<B: ToOwned<Owned: Default> + ?Sized> Default for Flat<B> {
    fn default() -> Self {
        Flat::new(B::Owned::default())
    }
}

impl<B: ToOwned + ?Sized> Deref for Flat<B> {
    type Target = B;

    #[inline]
    fn deref(&self) -> &B {
        match &self.items {
            Cow::Borrowed(items) => items,
            Cow::Owned(items) => items.borrow(),
        }
    }
}

impl<T: NoUninit> Serialize for Flat<[T]> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        in_bulk::serialize(self, serializer)
    }
}

impl<'de, T: CheckedBitPattern> Deserialize<'de> for Flat<[T]> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = <&[u8]>::deserialize(deserializer)?;
        bytemuck::checked::try_cast_slice(bytes).map(Flat::in_place).or_else(|_| {
            let items = bytes.chunks_exact(size_of::<T>()).map(bytemuck::checked::try_pod_read_unaligned);
            items.collect::<Result<_, _>>().map(Flat::new).map_err(D::Error::custom)
        })
    }
}

impl Serialize for Flat<str> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Flat<str> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&str>::deserialize(deserializer).map(Flat::in_place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrays_stay_in_the_image_until_they_change_and_outlive_it() {
        type Value = (u8, Flat<[u32]>, Flat<str>, Flat<[u64]>);
        let value: Value =
            (7, Flat::new(vec![1, 2]), Flat::new("é".repeat(99)), Flat::new((0..99).collect()));
        let mut bytes = Vec::new();
        write(&value, &mut bytes).unwrap();
        let (place, length) = (bytes.as_ptr_range(), bytes.len());
        assert!(Image::new(Arc::new(bytes.clone()), 0..length - 1).read::<Value>().is_none());
        let (byte, short, text, mut long): Value = Image::new(Arc::new(bytes), 0..length).read().unwrap();
        assert_eq!((byte, &*short, &*text, &*long), (7, &*value.1, &*value.2, &*value.3));
        assert!(place.contains(&long.as_ptr().cast()) && place.contains(&text.as_ptr()));
        long.to_mut().push(99);
        assert!(long.iter().copied().eq(0..100) && !place.contains(&long.as_ptr().cast()));
    }
}
