//! A library to preload, which makes the Nth file operation under a directory fail. `mod.rs` builds
//! it and sets the variables that it reads.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{env, fs, mem, ptr};

const RTLD_NEXT: *mut c_void = ptr::without_provenance_mut(usize::MAX);
const SIGKILL: c_int = 9;

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    safe fn __errno_location() -> *mut c_int;
    safe fn raise(signal: c_int) -> c_int;
}

struct Settings {
    directory: PathBuf,
    operation: String,
    errno: c_int,
    mode: String,
    marker: PathBuf,
}

/// `None` in a process that is not to fail.
static SETTINGS: LazyLock<Option<Settings>> = LazyLock::new(|| {
    let get = |name| env::var(name).ok();
    let rank = get("OMPI_COMM_WORLD_RANK").or(get("PMIX_RANK")).or(get("PMI_RANK"));
    get("FAULT_RANK").is_none_or(|selected| Some(selected) == rank).then_some(())?;
    Some(Settings {
        directory: get("FAULT_DIRECTORY")?.into(),
        operation: get("FAULT_OPERATION")?,
        errno: get("FAULT_ERRNO")?.parse().ok()?,
        mode: get("FAULT_MODE")?,
        marker: get("FAULT_MARKER")?.into(),
    })
});

static CALL_COUNT: AtomicUsize = AtomicUsize::new(0);

static FAILING_ORDINAL: LazyLock<AtomicUsize> = LazyLock::new(|| {
    env::var("FAULT_ORDINAL").ok().and_then(|text| text.parse().ok()).unwrap_or(usize::MAX).into()
});

/// Restarts the count with another failing call. Returns whether the previous one was reached.
#[unsafe(no_mangle)]
extern "C" fn rearm_fault(ordinal: usize) -> bool {
    CALL_COUNT.swap(0, SeqCst) >= FAILING_ORDINAL.swap(ordinal, SeqCst)
}

/// Counts the operation, and returns its error code if it is to fail.
fn inject(operation: &str, path: impl FnOnce() -> Option<PathBuf>) -> Option<c_int> {
    let settings = SETTINGS.as_ref()?;
    let is_selected = [operation, "Any"].contains(&&*settings.operation);
    (is_selected && path()?.starts_with(&settings.directory)).then_some(())?;
    let ordinal = CALL_COUNT.fetch_add(1, SeqCst) + 1;
    let failing_ordinal = FAILING_ORDINAL.load(SeqCst);
    let is_repeat = settings.mode == "persistent" && ordinal > failing_ordinal;
    (ordinal == failing_ordinal || is_repeat).then_some(())?;
    _ = fs::create_dir(&settings.marker);
    if settings.mode == "kill" {
        raise(SIGKILL);
    }
    Some(settings.errno)
}

fn inject_at(operation: &str, descriptor: c_int) -> Option<c_int> {
    inject(operation, || fs::read_link(format!("/proc/self/fd/{descriptor}")).ok())
}

/// A failed flush or close means that data was lost. Losing it here exposes an ignored error.
fn lose_data(descriptor: c_int, errno: c_int) {
    const DATA_LOSS_ERRNOS: [c_int; 3] = [5, 28, 122];
    if DATA_LOSS_ERRNOS.contains(&errno) {
        // SAFETY: the function has this signature, and takes no pointer.
        unsafe { find_next::<extern "C" fn(c_int, i64) -> c_int>(c"ftruncate64")(descriptor, 0) };
    }
}

fn fail<R: From<i8>>(errno: c_int) -> R {
    // SAFETY: the pointer is to this thread's `errno`.
    unsafe { *__errno_location() = errno };
    R::from(-1)
}

/// The C library's own function of this name.
///
/// # Safety
///
/// `F` is a pointer to a function with its signature.
unsafe fn find_next<F>(name: &CStr) -> F {
    // SAFETY: `name` is a C string, and the caller guarantees the type of the result.
    unsafe { mem::transmute_copy(&dlsym(RTLD_NEXT, name.as_ptr())) }
}

/// Defines each function, with `$next` as a closure that calls the C library's.
macro_rules! intercept {
    ($($name:ident)+: $parameters:tt -> $result:ty, $next:ident => $body:expr) => {
        $(intercept!(@define $name $parameters $result, $next, $body);)+
    };
    (@define $name:ident ($($argument:ident: $type:ty),*) $result:ty, $next:ident, $body:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            let name = CStr::from_bytes_until_nul(concat!(stringify!($name), "\0").as_bytes());
            // SAFETY: the caller's arguments are passed on to the function that it meant to call.
            let $next = || unsafe {
                find_next::<unsafe extern "C" fn($($type),*) -> $result>(name.unwrap())($($argument),*)
            };
            $body
        }
    };
}

type Pointer = *mut c_void;

intercept!(write: (fd: c_int, bytes: *const c_void, len: usize) -> isize,
    next => inject_at("Write", fd).map_or_else(next, fail));
intercept!(pwrite pwrite64: (fd: c_int, bytes: Pointer, len: usize, offset: i64) -> isize,
    next => inject_at("Write", fd).map_or_else(next, fail));
intercept!(writev: (fd: c_int, list: Pointer, count: c_int) -> isize,
    next => inject_at("Write", fd).map_or_else(next, fail));
intercept!(pwritev pwritev64: (fd: c_int, list: Pointer, count: c_int, offset: i64) -> isize,
    next => inject_at("Write", fd).map_or_else(next, fail));

intercept!(read: (fd: c_int, bytes: Pointer, len: usize) -> isize,
    next => inject_at("Read", fd).map_or_else(next, fail));
intercept!(pread pread64: (fd: c_int, bytes: Pointer, len: usize, offset: i64) -> isize,
    next => inject_at("Read", fd).map_or_else(next, fail));
intercept!(readv: (fd: c_int, list: Pointer, count: c_int) -> isize,
    next => inject_at("Read", fd).map_or_else(next, fail));
intercept!(preadv preadv64: (fd: c_int, list: Pointer, count: c_int, offset: i64) -> isize,
    next => inject_at("Read", fd).map_or_else(next, fail));

intercept!(fallocate fallocate64: (fd: c_int, mode: c_int, offset: i64, len: i64) -> c_int,
    next => inject_at("Allocate", fd).map_or_else(next, fail));
intercept!(posix_fallocate posix_fallocate64: (fd: c_int, offset: i64, len: i64) -> c_int,
    next => inject_at("Allocate", fd).unwrap_or_else(next));
intercept!(ftruncate ftruncate64: (fd: c_int, len: i64) -> c_int,
    next => inject_at("Allocate", fd).map_or_else(next, fail));

intercept!(fsync fdatasync: (fd: c_int) -> c_int,
    next => inject_at("Flush", fd).inspect(|&errno| lose_data(fd, errno)).map_or_else(next, fail));

// As in Linux, a failed `close` still releases the descriptor.
intercept!(close: (fd: c_int) -> c_int, next => {
    let errno = inject_at("Close", fd).inspect(|&errno| lose_data(fd, errno));
    let result = next();
    errno.map_or(result, fail)
});

intercept!(rename: (from: *const c_char, to: *const c_char) -> c_int, next => {
    // SAFETY: the caller of `rename` passes a C string.
    let target = Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(to) }.to_bytes()));
    inject("Rename", || std::path::absolute(target).ok()).map_or_else(next, fail)
});
