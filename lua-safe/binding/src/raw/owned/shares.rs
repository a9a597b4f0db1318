//! Which owners were charged for memory that several of them have grown.

/// The bytes of one Rust value, by the id of the owner who pays for them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shares {
    /// Most values have one payer, and then this allocates nothing.
    first: (u32, usize),
    others: Vec<(u32, usize)>,
}

impl Shares {
    pub(crate) fn is_empty(&self) -> bool {
        self.first.1 == 0 && self.others.is_empty()
    }

    pub(crate) fn add(&mut self, payer: u32, bytes: usize) {
        if self.first.0 == payer || self.is_empty() {
            self.first = (payer, self.first.1 + bytes);
        } else if let Some(share) = self.others.iter_mut().find(|share| share.0 == payer) {
            share.1 += bytes;
        } else {
            self.others.push((payer, bytes));
        }
    }

    /// Takes `bytes` off, from the share of `preferred` and then from the latest payers, and calls
    /// `refund` for each part. Gives the bytes that no share covered.
    pub(crate) fn take(
        &mut self,
        preferred: u32,
        mut bytes: usize,
        mut refund: impl FnMut(u32, usize),
    ) -> usize {
        if self.others.is_empty() {
            let part = bytes.min(self.first.1);
            self.first.1 -= part;
            if part > 0 {
                refund(self.first.0, part);
            }
            return bytes - part;
        }
        for only in [Some(preferred), None] {
            for (payer, held) in self.others.iter_mut().rev().chain([&mut self.first]) {
                let part = bytes.min(*held);
                if part > 0 && only.is_none_or(|only| only == *payer) {
                    *held -= part;
                    bytes -= part;
                    refund(*payer, part);
                }
            }
        }
        self.others.retain(|share| share.1 > 0);
        bytes
    }

    /// Takes everything off.
    #[inline]
    pub(crate) fn take_all(&mut self, refund: impl FnMut(u32, usize)) {
        if !self.is_empty() {
            self.take(self.first.0, usize::MAX, refund);
        }
    }
}
