//! What `?` turns into an [`Error`].

use super::{Error, ErrorKind};

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Error {
        let mut error = Error::external(cause);
        error.0.kind = ErrorKind::Io;
        error
    }
}

impl From<Box<dyn std::error::Error + Send + Sync>> for Error {
    fn from(source: Box<dyn std::error::Error + Send + Sync>) -> Error {
        Error::external(source)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Error {
        Error::host(message)
    }
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error::host(message)
    }
}

macro_rules! external {
    ($($Cause:ty),*) => {$(
        impl From<$Cause> for Error {
            fn from(cause: $Cause) -> Error {
                Error::external(cause)
            }
        }
    )*};
}
external!(
    std::num::ParseFloatError,
    std::num::ParseIntError,
    std::num::TryFromIntError,
    std::str::Utf8Error,
    std::string::FromUtf8Error
);
