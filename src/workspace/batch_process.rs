//! A git that keeps running and answers one request after another, in place of a new git for each.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::{self, JoinHandle};

pub(super) struct GitBatchProcess {
    child: Child,
    answers: BufReader<ChildStdout>,
    complaints: Option<JoinHandle<io::Result<String>>>,
}

impl GitBatchProcess {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let complaints = child.stderr.take().map(|it| thread::spawn(|| io::read_to_string(it)));
        Ok(Self { child, answers, complaints })
    }

    /// Returns the first line of the answer.
    pub fn ask(&mut self, request: impl AsRef<[u8]>) -> io::Result<String> {
        let requests = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        requests.write_all(request.as_ref())?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        line.pop().ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(line)
    }

    /// The rest of an answer: `size` bytes, and the end of their line.
    pub fn body(&mut self, size: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; size + 1];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }

    /// Ends git, and returns what it wrote to stderr.
    pub fn finish(mut self) -> Option<String> {
        let complaints = self.complaints.take()?;
        // At the end of its input git ends by itself, and takes its lock files along.
        drop(self.child.stdin.take());
        io::copy(&mut self.answers, &mut io::sink()).ok()?;
        complaints.join().ok()?.ok().filter(|words| !words.trim().is_empty())
    }
}

impl Drop for GitBatchProcess {
    /// Between two requests git holds no lock.
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
