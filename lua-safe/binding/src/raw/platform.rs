//! What a browser does in another way than an operating system.

pub(crate) use here::{sleep, standard_output};

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod here {
    use std::ffi::{c_int, c_void};
    use std::{io, ptr};

    pub(crate) use std::thread::sleep;

    unsafe extern "C" {
        fn fflush(stream: *mut c_void) -> c_int;
    }

    /// With `is_shared`, C may have written to it too, and its output comes first.
    pub(crate) fn standard_output(is_shared: bool) -> impl io::Write {
        if is_shared {
            // SAFETY: null stands for all streams.
            unsafe { fflush(ptr::null_mut()) };
        }
        io::stdout().lock()
    }
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod here {
    use std::io;
    use std::time::Duration;

    /// A page cannot sleep, and has no other thread to wait for.
    pub(crate) fn sleep(_: Duration) {}

    /// `stdout` of the core's `system/web/libc.h`.
    const STDOUT: usize = 2;

    unsafe extern "C" {
        fn lsafe_c_fwrite(start: *const u8, size: usize, count: usize, stream: usize) -> usize;
    }

    struct Console;

    impl io::Write for Console {
        fn write(&mut self, text: &[u8]) -> io::Result<usize> {
            // SAFETY: it reads that many bytes.
            Ok(unsafe { lsafe_c_fwrite(text.as_ptr(), 1, text.len(), STDOUT) })
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    /// Rust's own goes nowhere here.
    pub(crate) fn standard_output(_is_shared: bool) -> impl io::Write {
        Console
    }
}
