//! A filter stage for the gateway. It puts stars in place of the word that is its argument, and drops
//! empty frames. `include/kompics_filter.h` says what each function may count on.
//!
//! ```sh
//! rustc -O --edition 2024 --crate-type cdylib kompics-plugin/examples/redact.rs
//! ```

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

const PASS: i32 = 0;
const DROP: i32 = 1;

/// `struct kompics_frame`.
#[repr(C)]
pub struct Frame {
    route: u32,
    payload: *const u8,
    length: usize,
}

/// The state of one filter.
pub struct Redact {
    word: Vec<u8>,
    /// The latest payload, which has to last until the next call.
    redacted: Vec<u8>,
}

/// The version of the interface.
#[unsafe(no_mangle)]
pub extern "C" fn kompics_filter_version() -> u32 {
    1
}

/// Makes a filter.
///
/// # Safety
/// `argument` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kompics_filter_create(
    argument: *const c_char,
    state: &mut *mut Redact,
) -> *const c_char {
    // SAFETY: The caller vouches for it.
    let word = unsafe { CStr::from_ptr(argument) }.to_bytes().to_vec();
    if word.is_empty() {
        return c"the argument has to be the word to hide".as_ptr();
    }
    *state = Box::into_raw(Box::new(Redact { word, redacted: Vec::new() }));
    ptr::null()
}

/// Decides on a frame.
///
/// # Safety
/// The frame must point at as many bytes as it says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kompics_filter_apply(state: &mut Redact, frame: &mut Frame) -> i32 {
    if frame.length == 0 {
        return DROP;
    }
    // SAFETY: The caller vouches for it.
    let payload = unsafe { slice::from_raw_parts(frame.payload, frame.length) };
    let Redact { word, redacted } = state;
    payload.clone_into(redacted);
    for (start, _) in payload.windows(word.len()).enumerate().filter(|(_, it)| it == word) {
        redacted[start..][..word.len()].fill(b'*');
    }
    frame.payload = redacted.as_ptr();
    PASS
}

/// Frees a filter.
#[unsafe(no_mangle)]
pub extern "C" fn kompics_filter_destroy(_state: Box<Redact>) {}
