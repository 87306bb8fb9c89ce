//! Landlock guards files. This keeps a thread and its children from servers and shared memory, too.

use std::{env, io};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, TargetArch};

pub(super) fn forbid_sockets() -> io::Result<()> {
    // A pair of sockets leads nowhere, and stays allowed. An I/O ring could open one by itself.
    let sockets = [libc::SYS_socket, libc::SYS_io_uring_setup];
    let meeting_places = [libc::SYS_shmget, libc::SYS_semget, libc::SYS_msgget, libc::SYS_mq_open];
    let calls = sockets.into_iter().chain(meeting_places).map(|it| (it as _, Vec::new()));
    let refusal = SeccompAction::Errno(libc::EACCES.unsigned_abs());
    let program = TargetArch::try_from(env::consts::ARCH)
        .and_then(|arch| SeccompFilter::new(calls.collect(), SeccompAction::Allow, refusal, arch))
        .and_then(BpfProgram::try_from);
    seccompiler::apply_filter(&program.map_err(io::Error::other)?).map_err(io::Error::other)
}
