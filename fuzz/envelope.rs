//! An input is a snapshot without its envelope, and with the core's part last. So its lengths and
//! its checksum are always right.

pub fn input_of(snapshot: &[u8]) -> Vec<u8> {
    let length = u64::from_le_bytes(snapshot[14..22].try_into().unwrap()) as usize;
    let (core, rest) = snapshot[22..snapshot.len() - 4].split_at(length);
    [&(rest.len() as u16).to_le_bytes(), rest, core].concat()
}

pub fn snapshot_of(input: &[u8]) -> Option<Vec<u8>> {
    let (length, input) = input.split_first_chunk()?;
    let (rest, core) = input.split_at_checked(u16::from_le_bytes(*length).into())?;
    let lengths = [input.len() as u64 + 26, core.len() as u64].map(u64::to_le_bytes).concat();
    let mut snapshot = [b"\x89LSS\x01\0", &lengths[..], core, rest].concat();
    snapshot.extend(crc32fast::hash(&snapshot).to_le_bytes());
    Some(snapshot)
}
