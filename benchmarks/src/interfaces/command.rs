//! The `layout` command on `.npy` files, beside the system's tools on the same bytes.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, iter};

use layout_runtime::file::npy::Header;

use super::{COMMAND, RAW, Work, scaling};
use crate::raw::{self, fresh};
use crate::{Bench, OURS};

/// Our arguments, and the peer's command line. `a` and `b` are equal files, and `c` is written.
const JOBS: [(&str, &str); 3] = [
    ("check a", "dd if=a of=/dev/null bs=512K status=none"),
    ("diff a b", "cmp a b"),
    ("scrub a c", "dd if=a of=c bs=512K conv=fsync status=none"),
];

pub(super) fn time(bench: &mut Bench, work: &Work<'_>) {
    for (arguments, peer) in JOBS {
        let verb = arguments.split(' ').next().unwrap();
        if !work.is_wanted(bench, verb) {
            continue;
        }
        let header = Header::new(work.subject.old, &[work.count]).unwrap().to_bytes().unwrap();
        for name in ["a", "b"].into_iter().filter(|name| arguments.split(' ').any(|it| it == *name))
        {
            let mut file = File::create(fresh(name)).unwrap();
            file.write_all(&header).and_then(|()| file.write_all(work.images())).unwrap();
        }
        let program = env::var(COMMAND).expect("the path of the command");
        let ours = || iter::once(&*program).chain(arguments.split(' '));
        let is_right =
            |(): &mut (), passed| passed && (verb != "scrub" || raw::read("c") == raw::read("a"));
        let mut case = work.case(bench, verb);
        case.add(OURS, |()| succeeds(ours()), is_right);
        case.add(RAW, |()| succeeds(peer.split(' ')), is_right);
        case.run();
        if scaling::has_size(work.size) {
            assert!(succeeds("time -f %M -o peak".split(' ').chain(ours())));
            let kibibytes: usize = fs::read_to_string("peak").unwrap().trim().parse().unwrap();
            bench.extra_bytes.insert(work.name(verb), kibibytes << 10);
        }
    }
}

fn succeeds<'a>(mut words: impl Iterator<Item = &'a str>) -> bool {
    fresh("c");
    let mut command = Command::new(words.next().unwrap());
    command.args(words).stdout(Stdio::null()).status().unwrap().success()
}
