//! Hashes syntax so that a formatter's changes do not show.

use super::{Node, Quoted, Shape, Spelling, SyntaxHash, split_number};

impl Node<'_> {
    pub fn hash(self) -> SyntaxHash {
        self.hash_without(&[])
    }

    /// The hash of all but what is in `holes`. Their places still count.
    pub fn hash_without(self, holes: &[Self]) -> SyntaxHash {
        if holes.contains(&self) {
            return SyntaxHash::default();
        }
        let kind = match self.language().spelling(self) {
            Spelling::AsWritten => self.kind(),
            Spelling::Kind(kind) => kind,
            Spelling::Nothing => return SyntaxHash::default(),
            Spelling::Like(inner) => return inner.hash_without(holes),
            Spelling::Word(word) => return SyntaxHash::of(word),
        };
        if let Some(pieces) = self.quoted_pieces() {
            let mut prefixes: Vec<_> = pieces.iter().map(|piece| &piece.prefix).collect();
            prefixes.dedup();
            let text: String = pieces.iter().map(Quoted::spelling).collect();
            return SyntaxHash::of((self.is_among(|it| it.characters), prefixes, text));
        }
        if self.is(Shape::Number) {
            return SyntaxHash::of((kind, split_number(self.text())));
        }
        if self.tokens().next().is_none() {
            return SyntaxHash::of(self.text().replace("\r\n", "\n"));
        }
        let counted = self.tokens().filter(|token| !token.is_decoration() && !token.is_grouping());
        SyntaxHash::of((kind, counted.map(|token| token.hash_without(holes)).collect::<Vec<_>>()))
    }

    /// The hash of its words and their order, without the tokens that `is_ignored` picks. It is the
    /// same for code that only such a token wraps, as `await` does.
    pub fn hash_ignoring(self, is_ignored: impl Fn(Self) -> bool) -> SyntaxHash {
        let nodes = self.descendants_except(|it| it.parent().is_some_and(|it| it.is(Shape::Text)));
        let piece = |node: Self| match node.tokens().next() {
            _ if node.is(Shape::Text) => Some(node.hash()),
            Some(_) => (!node.is(Shape::Wrapper)).then(|| SyntaxHash::of(node.shape() as u8)),
            None if node.is_grouping() || is_ignored(node) => None,
            None => Some(SyntaxHash::of(node.text())),
        };
        SyntaxHash::of(nodes.filter_map(piece).collect::<Vec<_>>())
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
