//! `#[serde(with = "flat")]`: stores an array of plain data as its bytes, so that loading it is one copy.

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<T: Pod, S: Serializer>(items: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(items))
}

pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let items = <&[u8]>::deserialize(deserializer)?.chunks_exact(size_of::<T>());
    Ok(items.map(bytemuck::pod_read_unaligned).collect())
}
