//! Landlock guards files. This keeps a thread and its children from any server, too.

use std::{env, io};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, TargetArch};

pub(super) fn forbid_sockets() -> io::Result<()> {
    // A pair of sockets leads nowhere, and stays allowed. An I/O ring could open one by itself.
    let calls = [libc::SYS_socket, libc::SYS_io_uring_setup].map(|it| (it as _, Vec::new()));
    let refusal = SeccompAction::Errno(libc::EACCES.unsigned_abs());
    let program = TargetArch::try_from(env::consts::ARCH)
        .and_then(|arch| SeccompFilter::new(calls.into(), SeccompAction::Allow, refusal, arch))
        .and_then(BpfProgram::try_from);
    seccompiler::apply_filter(&program.map_err(io::Error::other)?).map_err(io::Error::other)
}
