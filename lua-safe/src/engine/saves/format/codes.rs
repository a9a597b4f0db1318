//! The numbers that the format gives to sections, types of value and flags.

pub(super) mod section {
    pub const COUNTS: u8 = 1;
    pub const STRINGS: u8 = 2;
    pub const FOREIGN: u8 = 3;
    pub const OBJECTS: u8 = 4;
    pub const TABLES: u8 = 5;
    pub const HOST: u8 = 6;
    pub const CLASSES: u8 = 7;
    pub const OWNERS: u8 = 8;
    pub const CLOCKS: u8 = 9;
    pub const TABLE_KINDS: u8 = 10;
    /// A reader skips a section from here up that it does not know.
    pub const FIRST_OPTIONAL: u8 = 128;
}

pub(super) mod tag {
    pub const FALSE: u8 = 0;
    pub const TRUE: u8 = 1;
    pub const INTEGER: u8 = 2;
    pub const NEGATIVE_INTEGER: u8 = 3;
    pub const DOUBLE: u8 = 4;
    pub const STRING: u8 = 5;
    pub const TABLE: u8 = 6;
    pub const OBJECT: u8 = 7;
    pub const FOREIGN: u8 = 8;
    pub const CLASS: u8 = 9;

    pub const BYTES: u8 = 0;
    pub const HOST_ID: u8 = 1;
    pub const OUTSIDE: u8 = 2;

    pub const INSTANCE: u8 = 0;
    pub const DESTROYED: u8 = 1;
    pub const DESTROYED_OF_CLASS: u8 = 2;
}

pub(super) mod flag {
    pub const PARTIAL: u64 = 1;
    pub const LACKS_CREATORS: u64 = 2;

    pub const FILE: u64 = 1;
    pub const ENVIRONMENT: u64 = 2;
    pub const NODE: u64 = 4;
    pub const DATA: u64 = 8;
    pub const HAD_DELAYED_START: u64 = 16;
    pub const ONLY_MENTIONED: u64 = 32;
    pub const OWNER: u64 = 64;
    pub const CREATOR: u64 = 128;
    pub const OF_OBJECTS: u64 = 255;

    pub const NAME: u64 = 1;
    pub const INDEXES_ITSELF: u64 = 2;

    pub const VERSION: u64 = 2;
    pub const STORAGE: u64 = 4;
    pub const RANDOM: u64 = 8;
    pub const WAS_OFF: u64 = 16;
    pub const FREE_HOOKS: u64 = 32;
    pub const WAITS: u64 = 64;
    pub const ALIASES: u64 = 128;
    pub const OF_OWNERS: u64 = 255;
}

/// Up to here, a double holds every integer.
pub(super) const LARGEST_INTEGER: u64 = 1 << 53;
