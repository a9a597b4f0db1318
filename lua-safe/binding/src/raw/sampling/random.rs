//! The profiler's own random numbers, which keep its readings out of step with any loop.

pub(super) struct Random(u64);

impl Default for Random {
    fn default() -> Random {
        Random(0x853C_49E6_748F_EA9B)
    }
}

impl Random {
    /// From 0 up to `end`.
    pub(super) fn below(&mut self, end: f64) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        f64::from((self.0 >> 32) as u32) * (1.0 / 4_294_967_296.0) * end
    }
}
