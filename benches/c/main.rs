//! Lets Cargo link the program. All of it is C, and `main` is in `main.c`.
#![no_main]
