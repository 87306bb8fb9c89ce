//! Hashes syntax so that a formatter's changes do not show.

use super::{Node, Print, Quoted, Shape, Spelling, split_number};

impl Node<'_> {
    pub fn print(self) -> Print {
        self.print_without(&[])
    }

    /// The print of all but what is in `holes`. Their places still count.
    pub fn print_without(self, holes: &[Self]) -> Print {
        if holes.contains(&self) {
            return Print::default();
        }
        let kind = match self.language().spelling(self) {
            Spelling::AsWritten => self.kind(),
            Spelling::Kind(kind) => kind,
            Spelling::Nothing => return Print::default(),
            Spelling::Like(inner) => return inner.print_without(holes),
            Spelling::Word(word) => return Print::of(word),
        };
        if let Some(pieces) = self.quoted_pieces() {
            let mut prefixes: Vec<_> = pieces.iter().map(|piece| &piece.prefix).collect();
            prefixes.dedup();
            let text: String = pieces.iter().map(Quoted::spelling).collect();
            return Print::of((kind == "char_literal", prefixes, text));
        }
        if self.is(Shape::Number) {
            return Print::of((kind, split_number(self.text())));
        }
        if self.tokens().next().is_none() {
            return Print::of(self.text().replace("\r\n", "\n"));
        }
        let counted = self.tokens().filter(|token| !token.is_decoration() && !token.is_grouping());
        Print::of((kind, counted.map(|token| token.print_without(holes)).collect::<Vec<_>>()))
    }

    pub fn is_decoration(self) -> bool {
        matches!(self.language().spelling(self), Spelling::Nothing)
    }

    /// Punctuation that says no more than the tree does.
    fn is_grouping(self) -> bool {
        match self.kind() {
            "(" | ")" => true,
            "[" | "]" => self.parent().is_some_and(|parent| parent.is(Shape::Arguments)),
            "," => {
                matches!(self.language().spelling(self), Spelling::AsWritten)
                    && self.next_token().is_none_or(|it| matches!(it.kind(), ")" | "]" | "}" | ">"))
            }
            _ => false,
        }
    }
}
