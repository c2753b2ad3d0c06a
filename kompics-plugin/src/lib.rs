//! Loads a filter stage of the gateway from a shared library. `include/kompics_filter.h` is the
//! interface, and `examples/redact.rs` implements it. Use this through the `kompics` crate.
//!
//! This is the one crate of Kompics with `unsafe` code.

use std::ffi::{CStr, CString, c_char, c_void};
use std::fmt::Display;
use std::fs::File;
use std::path::Path;
use std::{io, ptr, slice};

use libloading::Library;

const VERSION: u32 = 1;
const PASS: i32 = 0;
const DROP: i32 = 1;

#[repr(C)]
struct Frame {
    route: u32,
    payload: *const u8,
    length: usize,
}

type Version = unsafe extern "C" fn() -> u32;
type Create = unsafe extern "C" fn(*const c_char, *mut *mut c_void) -> *const c_char;
type Apply = unsafe extern "C" fn(*mut c_void, *mut Frame) -> i32;
type Destroy = unsafe extern "C" fn(*mut c_void);

/// A filter from a shared library.
///
/// The library runs inside this process, and is trusted as the program itself is. Nothing can check
/// that it keeps to the interface, and one that does not can corrupt the process.
///
/// ```no_run
/// # use kompics_plugin::{Outcome, Plugin};
/// let mut redact = Plugin::load("libredact.so", "secret")?;
/// let payload = Some(b"a ******".to_vec());
/// assert_eq!(redact.apply(1, b"a secret"), Outcome::Pass { route: 1, payload });
/// # Ok::<(), kompics_plugin::PluginError>(())
/// ```
#[derive(Debug)]
pub struct Plugin {
    state: *mut c_void,
    apply: Apply,
    destroy: Destroy,
    /// Keeps those functions in memory.
    _library: Library,
}

// SAFETY: The interface lets calls come from any thread, and `&mut self` keeps them apart.
unsafe impl Send for Plugin {}

/// What a plug-in has decided.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The frame goes on.
    Pass {
        /// Its route from here.
        route: u32,
        /// `None` if it is as it was.
        payload: Option<Vec<u8>>,
    },
    /// The frame is not wanted.
    Drop,
    /// The plug-in could not decide.
    Fail,
}

/// Why there is no [`Plugin`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot load {path}: {cause}")]
pub struct PluginError {
    path: String,
    cause: String,
}

impl Plugin {
    /// Loads a library, and has it make a filter from `argument`.
    ///
    /// What is loaded is a copy, in the directory for temporary files. Otherwise the system would
    /// hand out the old code for as long as that is in use, and overwriting the file would crash it.
    pub fn load(path: impl AsRef<Path>, argument: &str) -> Result<Self, PluginError> {
        let path = path.as_ref();
        Self::try_load(path, argument)
            .map_err(|cause| PluginError { path: path.display().to_string(), cause })
    }

    /// Has the filter decide on a frame.
    pub fn apply(&mut self, route: u32, payload: &[u8]) -> Outcome {
        let mut frame = Frame { route, payload: payload.as_ptr(), length: payload.len() };
        // SAFETY: The state is this library's, and the payload lasts for the call.
        match unsafe { (self.apply)(self.state, &mut frame) } {
            PASS => {}
            DROP => return Outcome::Drop,
            _ => return Outcome::Fail,
        }
        let payload = match (frame.payload, frame.length) {
            same if same == (payload.as_ptr(), payload.len()) => None,
            (_, 0) => Some(Vec::new()),
            (bytes, length) if bytes.is_null() || u32::try_from(length).is_err() => {
                return Outcome::Fail;
            }
            // SAFETY: The interface has these bytes last until the next call.
            (bytes, length) => Some(unsafe { slice::from_raw_parts(bytes, length) }.to_vec()),
        };
        Outcome::Pass { route: frame.route, payload }
    }

    fn try_load(path: &Path, argument: &str) -> Result<Self, String> {
        let argument = CString::new(argument).map_err(|_| "its argument has a NUL in it")?;
        let library = open_copy(path)?;
        // SAFETY: Every version of the interface gives this function this type.
        let version = unsafe { function::<Version>(&library, "kompics_filter_version")?() };
        if version != VERSION {
            return Err(format!("it has version {version} of the interface, and not {VERSION}"));
        }
        // SAFETY: This version gives them these types.
        let (create, apply, destroy) = unsafe {
            (
                function::<Create>(&library, "kompics_filter_create")?,
                function::<Apply>(&library, "kompics_filter_apply")?,
                function::<Destroy>(&library, "kompics_filter_destroy")?,
            )
        };
        let mut state = ptr::null_mut();
        // SAFETY: Both pointers are valid for the call.
        let refusal = unsafe { create(argument.as_ptr(), &mut state) };
        if refusal.is_null() {
            return Ok(Self { state, apply, destroy, _library: library });
        }
        // SAFETY: It is a static text, and the library is still loaded.
        Err(format!("it refuses: {}", unsafe { CStr::from_ptr(refusal) }.to_string_lossy()))
    }
}

impl Drop for Plugin {
    fn drop(&mut self) {
        // SAFETY: The state is this library's, and is not used again.
        unsafe { (self.destroy)(self.state) }
    }
}

/// The copy's file is removed at once, and its contents stay for as long as they are loaded.
fn open_copy(path: &Path) -> Result<Library, String> {
    // Opening a pipe would block, and a device may never end.
    if !path.metadata().map_err(text)?.is_file() {
        return Err("it is not a file".into());
    }
    let mut original = File::open(path).map_err(text)?;
    let failure = |error| format!("there is no room for a copy among the temporary files: {error}");
    let mut copy =
        tempfile::Builder::new().prefix("kompics-filter-").tempfile().map_err(failure)?;
    let length = io::copy(&mut original, &mut copy).map_err(failure)?;
    if is_cut_short(copy.as_file(), length) {
        return Err("it is cut short, as if it were still being written".into());
    }
    // SAFETY: This runs the library's initialisers. Whoever has named it trusts it.
    let library = unsafe { Library::new(copy.path()) };
    library.map_err(|error| text(error).replace(&format!("{}: ", copy.path().display()), ""))
}

/// The system maps such a library all the same, and the process then dies of SIGBUS. Linkers put the
/// table of sections last, so a 64-bit ELF file is whole if that is.
fn is_cut_short(mut file: &File, length: u64) -> bool {
    use io::{Read, Seek};
    let mut header = [0; 64];
    if file.rewind().and_then(|()| file.read_exact(&mut header)).is_err() {
        return false;
    }
    let start = u64::from_ne_bytes(std::array::from_fn(|index| header[40 + index]));
    let [size, count] =
        [58, 60].map(|at| u64::from(u16::from_ne_bytes([header[at], header[at + 1]])));
    header.starts_with(b"\x7fELF\x02") && start.saturating_add(size * count) > length
}

/// # Safety
/// `F` must be the function's type, and the result must not outlive the library.
unsafe fn function<F: Copy>(library: &Library, name: &str) -> Result<F, String> {
    // SAFETY: The caller vouches for the type.
    let symbol = unsafe { library.get::<F>(name.as_bytes()) };
    symbol.map(|symbol| *symbol).map_err(|_| format!("it is no filter, since it lacks `{name}`"))
}

fn text(error: impl Display) -> String {
    error.to_string()
}
