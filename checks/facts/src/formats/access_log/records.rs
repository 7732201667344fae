//! Finds where a record ends. That is the end of its line, but for JSON objects, which may share a
//! line or spread over several.

pub(super) enum End {
    /// At this line ending.
    Line(usize),
    /// Before this byte.
    Object(usize),
}

#[derive(Debug, Default)]
pub(super) enum Scanner {
    /// Only what may stand between objects has come.
    #[default]
    Between,
    Text,
    Object(Object),
}

#[derive(Debug, Default)]
pub(super) struct Object {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    has_content: bool,
    /// Its first brace ended a line. Any other object that outlasts its line was cut.
    is_spread: bool,
    is_at_line_start: bool,
}

impl Scanner {
    /// Goes on from the bytes before. `lines` is raised by the line endings within an object.
    pub fn end_in(&mut self, bytes: &[u8], lines: &mut u64) -> Option<End> {
        let mut from = 0;
        if let Self::Between = self {
            // With the bytes of a byte order mark.
            from = bytes.iter().position(|byte| !b"[], \t\0\xef\xbb\xbf".contains(byte))?;
            *self = if bytes[from] == b'{' { Self::Object(Object::default()) } else { Self::Text };
        }
        let end = match self {
            Self::Object(object) => {
                (from..bytes.len()).find_map(|at| object.step(bytes[at], at, lines))
            }
            _ => memchr::memchr2(b'\n', b'\r', bytes).map(End::Line),
        };
        end.inspect(|_| *self = Self::Between)
    }
}

impl Object {
    #[inline]
    fn step(&mut self, byte: u8, at: usize, lines: &mut u64) -> Option<End> {
        if let b'\n' | b'\r' = byte {
            self.is_spread |= !self.has_content;
            if self.is_in_string || !self.is_spread {
                return Some(End::Line(at));
            }
            *lines += u64::from(byte == b'\n');
            self.is_at_line_start = true;
        } else if self.is_in_string {
            let was_escaped = std::mem::take(&mut self.is_escaped);
            self.is_escaped = byte == b'\\' && !was_escaped;
            self.is_in_string = byte != b'"' || was_escaped;
        } else if std::mem::take(&mut self.is_at_line_start) && !b" \t\"}]".contains(&byte) {
            return Some(End::Object(at));
        } else {
            self.has_content |= self.depth > 0 && byte != b' ';
            match byte {
                b'"' => self.is_in_string = true,
                b'{' => self.depth += 1,
                b'}' if self.depth == 1 => return Some(End::Object(at + 1)),
                b'}' => self.depth -= 1,
                _ => {}
            }
        }
        None
    }
}
