//! The launcher, and records that the tests share.

use std::ffi::OsStr;
use std::fmt::Debug;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, slice, thread};

use layout_mpi::{Comm, Region, Result};
use layout_runtime::{ArrayOrder, Buffer, Datatype, Type};
use mpi::Threading;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;

/// Set for the ranks: a directory that they share.
const DIRECTORY_VARIABLE: &str = "LAYOUT_MPI_TEST_DIRECTORY";

/// Set for ranks that are to initialise MPI without support for threads.
pub(crate) const SINGLE_THREAD_VARIABLE: &str = "LAYOUT_MPI_TEST_SINGLE_THREAD";

/// The exit code of a launcher whose ranks hung.
pub(crate) const TIMEOUT_EXIT_CODE: i32 = 124;

/// A command that runs `program` on `rank_count` ranks, and ends them if they hang.
pub(crate) fn make_launcher(rank_count: usize, program: &Path) -> Command {
    let mut command = Command::new("timeout");
    let mpiexec = env::var("MPIEXEC").unwrap_or("mpiexec".into());
    let seconds = env::var("MPI_TEST_SECONDS").unwrap_or("120".into());
    command.arg(seconds).args(mpiexec.split(' ')).args(["-n", &rank_count.to_string()]);
    command.arg(program);
    command
}

/// The path of an example, which `cargo test` builds beside the tests.
pub(crate) fn find_example(name: &str) -> PathBuf {
    let tests = env::current_exe().unwrap();
    let mut paths = tests.ancestors().map(|directory| directory.join("examples").join(name));
    paths.find(|path| path.exists()).expect("`cargo test` builds the examples")
}

/// Runs the current test again, as the ranks of an MPI job.
pub(crate) struct Job {
    rank_count: usize,
    command: Command,
}

impl Job {
    /// The ranks get `directory` from [`join_job`].
    pub(crate) fn new(rank_count: usize, directory: &Path) -> Self {
        let mut command = make_launcher(rank_count, &env::current_exe().unwrap());
        let arguments = ["--exact", "--include-ignored", "--nocapture"];
        command.arg(thread::current().name().unwrap()).args(arguments);
        command.env(DIRECTORY_VARIABLE, directory);
        Self { rank_count, command }
    }

    pub(crate) fn with_environment(
        mut self,
        variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        self.command.envs(variables);
        self
    }

    /// Mounts a tmpfs of `size`, such as `"2m"`, that only this job sees.
    pub(crate) fn with_tmpfs(self, mount_point: &Path, size: &str) -> Self {
        let script = format!("mount -t tmpfs -o size={size} none \"$0\" && exec \"$@\"");
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script]).arg(mount_point);
        command.arg(self.command.get_program()).args(self.command.get_args());
        command.envs(self.command.get_envs().map(|(name, value)| (name, value.unwrap())));
        command.envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")]);
        Self { command, ..self }
    }

    pub(crate) fn run(mut self) -> Output {
        self.command.output().unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_passes(self) {
        let (rank_count, output) = (self.rank_count, self.run());
        let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        assert!(output.status.success(), "{} on {rank_count} ranks\n{err}", output.status);
        assert_eq!(out.matches("1 passed").count(), rank_count, "{out}");
        assert!(!err.contains("leaked"), "{err}");
    }
}

/// In a rank of a [`Job`], runs `test` and returns `true`. In the launching test, returns `false`.
pub(crate) fn join_job(test: impl FnOnce(&Comm, &Path)) -> bool {
    // Parameters are dropped last to first.
    join_job_with_universe(|_universe, comm, directory| test(&comm, directory))
}

fn join_job_with_universe(test: impl FnOnce(Universe, Comm, &Path)) -> bool {
    let Some(directory) = env::var_os(DIRECTORY_VARIABLE) else { return false };
    let threading =
        env::var_os(SINGLE_THREAD_VARIABLE).map_or(Threading::Funneled, |_| Threading::Single);
    let (universe, _) = mpi::initialize_with_threading(threading).unwrap();
    let comm = Comm::new(&universe.world()).unwrap();
    test(universe, comm, directory.as_ref());
    true
}

/// Runs `test` with the ranks as on one node, then as on several.
pub(crate) fn with_and_without_shared_memory(rank_count: usize, test: impl Fn(&Comm)) {
    run_on_ranks(rank_count, |comm, _| {
        assert!(comm.uses_shared_memory());
        test(comm);
        test(&Comm::without_shared_memory(&SimpleCommunicator::world()).unwrap());
    });
}

/// Runs `test` on each of `rank_count` ranks, with a directory that they share.
pub(crate) fn run_on_ranks(rank_count: usize, test: impl FnOnce(&Comm, &Path)) {
    let is_rank = join_job(|comm, directory| {
        assert_eq!(comm.size(), rank_count, "MPIEXEC belongs to another MPI library");
        test(comm, directory);
    });
    if !is_rank {
        Job::new(rank_count, tempfile::tempdir().unwrap().path()).assert_passes();
    }
}

/// How a job ends whose `test` decides when MPI does. The ranks themselves get `None`.
pub(crate) fn run_with_universe(
    rank_count: usize,
    test: impl FnOnce(Universe, Comm, &Path),
) -> Option<Output> {
    let launch = || Job::new(rank_count, tempfile::tempdir().unwrap().path()).run();
    (!join_job_with_universe(test)).then(launch)
}

/// The temporary files of saves in `directory`.
pub(crate) fn list_temporary_files(directory: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "partial")).collect()
}

/// The row-major indices of `block` in an array of `shape`.
pub(crate) fn list_indices(shape: &[usize], block: &[Range<usize>]) -> Vec<usize> {
    shape.iter().zip(block).fold(vec![0], |outer, (len, range)| {
        outer.iter().flat_map(|outer| range.clone().map(move |index| outer * len + index)).collect()
    })
}

#[track_caller]
pub(crate) fn assert_fails<T: Debug>(outcome: Result<T>, expected_text: &str) {
    let message = outcome.expect_err(expected_text).to_string();
    assert!(message.contains(expected_text), "{message:?} lacks {expected_text:?}");
}

#[derive(Datatype, Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub(crate) struct Hit {
    pub kind: u8,
    pub id: u32,
    pub cell: u16,
}

/// [`Hit`] as another build might have it.
#[derive(Datatype, Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub(crate) struct Reordered {
    pub id: u32,
    pub kind: u8,
    pub cell: u16,
}

/// A record whose validator passes for a sender that builds it, and fails for its receiver.
#[derive(Datatype, Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
#[layout(validate = Self::is_ordered)]
pub(crate) struct Interval {
    pub low: u16,
    pub high: u64,
}

impl Interval {
    fn is_ordered(&self) -> bool {
        u64::from(self.low) <= self.high
    }
}

/// Records with consecutive ids, and 0xEE in their padding.
pub(crate) fn hits(ids: Range<usize>) -> Vec<Hit> {
    let mut hits = vec![Hit::default(); ids.len()];
    // SAFETY: any bytes are a `Hit`.
    unsafe { hits.as_mut_ptr().write_bytes(0xEE, hits.len()) };
    for (hit, id) in hits.iter_mut().zip(ids) {
        (hit.kind, hit.id, hit.cell) = (id as u8 % 7, id as u32, id as u16 % 100);
    }
    hits
}

/// Whether the padding is zero in records from [`hits`], which has initialised it.
pub(crate) fn is_clean(hits: &[Hit]) -> bool {
    // SAFETY: no byte is uninitialised, as the records were written only by field or by byte.
    let bytes = unsafe { slice::from_raw_parts(hits.as_ptr().cast::<u8>(), size_of_val(hits)) };
    bytes == Buffer::from(hits).as_bytes()
}

/// A box of a row-major matrix.
pub(crate) fn tile<T: Datatype>(shape: [usize; 2], sizes: [usize; 2], at: [usize; 2]) -> Region<T> {
    let ty = Type::subarray(&shape, &sizes, &at, ArrayOrder::C, &Type::of::<T>());
    Region::new(&ty.unwrap(), 0).unwrap()
}

/// Numbers of records for no data, a head alone, one slot, the longest heads, and a body of many pieces.
pub(crate) const COUNTS: [usize; 7] = [0, 1, 1000, 4095, 4680, 4681, 150_000];
