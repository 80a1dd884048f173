//! Memos of the models that several calls on one description would each build.

use llvm_model::memo::{KeepMemo, Memos};
use td_source::Image;
use xxhash_rust::xxh3::xxh3_128;

use super::folder::{Folder, Kind};
use super::shelf::Shelf;

pub struct ModelMemos {
    pub(super) folder: Folder,
    /// That of the records' entry.
    pub(super) key: u128,
    /// Of that entry, and so of every id that a memo can hold.
    pub(super) checksum: u128,
}

impl Memos for ModelMemos {
    fn find_or_make(
        &self,
        name: &str,
        inputs: &str,
        accept: &mut dyn FnMut(Image) -> bool,
        make: &mut dyn FnMut(KeepMemo),
    ) {
        let shelf = Shelf::InFolder(&self.folder, Kind::Model, self.key ^ xxh3_128(name.as_bytes()));
        let header = (self.checksum, xxh3_128(inputs.as_bytes()));
        let find = || {
            let mut entries =
                shelf.entries::<(u128, u128)>().into_iter().filter(|entry| entry.header == header);
            entries.any(|entry| entry.open().is_some_and(&mut *accept)).then_some(())
        };
        // A model asks only for those below it, so calls take these turns in one order.
        if let Err(_turn) = shelf.find_or_turn(find) {
            make(&|write| _ = shelf.store_image(&header, write));
        }
    }
}
