//! One long-lived `git cat-file`, which answers most questions in place of a new git for each.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::domain::Oid;

pub(super) struct Objects {
    child: Child,
    answers: BufReader<ChildStdout>,
}

pub(super) struct Object {
    pub id: Oid,
    pub is_blob: bool,
    pub size: usize,
}

impl Objects {
    /// `command` is `git cat-file --batch-command`.
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, answers })
    }

    /// Git reads a ref anew for each question.
    pub fn find(&mut self, name: &str) -> io::Result<Option<Object>> {
        if name.contains('\n') { Ok(None) } else { self.ask("info", name) }
    }

    pub fn contents(&mut self, id: &Oid) -> io::Result<Vec<u8>> {
        let size = self.ask("contents", &id.0)?.ok_or(io::ErrorKind::NotFound)?.size;
        let mut bytes = vec![0; size + 1];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }

    fn ask(&mut self, verb: &str, name: &str) -> io::Result<Option<Object>> {
        let questions = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        questions.write_all(format!("{verb} {name}\n").as_bytes())?;
        let mut line = String::new();
        if self.answers.read_line(&mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let words: Vec<_> = line.split_whitespace().collect();
        let [id, kind, size] = words[..] else { return Ok(None) };
        Ok(size.parse().ok().map(|size| Object {
            id: Oid(id.into()),
            is_blob: kind == "blob",
            size,
        }))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
