//! The few questions that the runners ask of a JavaScript or TypeScript file.

use std::iter::successors;

use tree_sitter::{Node, Point, Tree};

use crate::pattern::is_one_of;
use crate::stack::javascript::conventions::CONVENTIONS;

pub struct Source {
    text: String,
    tree: Tree,
}

pub struct Import<'a> {
    pub specifier: &'a str,
    pub line: Option<u32>,
    /// The names in its clause.
    pub names: Vec<&'a str>,
}

/// `top` and everything in it, in the order of the text.
pub fn walk(top: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = top.walk();
    successors(Some(top), move |_| {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                cursor.goto_parent().then_some(())?;
            }
        }
        Some(cursor.node())
    })
}

impl Source {
    pub fn parse(path: &str, text: String) -> Option<Self> {
        let mut parser = CONVENTIONS.source(path, &text)?.parser()?;
        Some(Self { tree: parser.parse(&text, None)?, text })
    }

    pub fn top(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub fn text_of(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn unquoted(&self, node: Node) -> &str {
        self.text_of(node).trim_matches(['"', '\'', '`'])
    }

    /// What is imported or required at run time.
    pub fn imports(&self) -> Vec<Import<'_>> {
        let import = |node: Node<'_>| {
            let (specifier, clause) = match node.kind() {
                "import_statement" if !self.text_of(node).starts_with("import type ") => {
                    (node.child_by_field_name("source")?, Some(node))
                }
                "call_expression" if is_one_of(self.callee(node)?, "require import") => {
                    let mut around = successors(node.parent(), Node::parent).take(2);
                    let clause = around.find_map(|outer| outer.child_by_field_name("name"));
                    (node.child_by_field_name("arguments")?.named_child(0)?, clause)
                }
                _ => return None,
            };
            let names =
                clause.into_iter().flat_map(walk).filter(|n| n.kind().contains("identifier"));
            let names = names.map(|name| self.text_of(name)).collect();
            let line = u32::try_from(node.start_position().row + 1).ok();
            (specifier.kind() == "string").then(|| Import {
                specifier: self.unquoted(specifier),
                line,
                names,
            })
        };
        walk(self.top()).filter_map(import).collect()
    }

    pub fn mocks(&self, specifier: &str) -> bool {
        ['"', '\'']
            .iter()
            .any(|quote| self.text.contains(&format!("ock({quote}{specifier}{quote}")))
    }

    fn callee(&self, call: Node) -> Option<&str> {
        Some(self.text_of(call.child_by_field_name("function")?))
    }

    /// The innermost statement at a place, or that line alone if the statement holds a block.
    pub fn statement_at(&self, line: u32, column: usize) -> Option<String> {
        let row = usize::try_from(line).ok()?.checked_sub(1)?;
        let text = self.text.lines().nth(row)?;
        let margin = text.len() - text.trim_start().len();
        let offset = text.char_indices().nth(column.saturating_sub(1)).map_or(0, |(at, _)| at);
        let start = Point::new(row, offset.max(margin));
        let inner = self.top().descendant_for_point_range(start, start);
        let is_statement = |node: &Node| {
            node.kind().ends_with("_statement") || node.kind().ends_with("_declaration")
        };
        let statement = successors(inner, Node::parent).find(is_statement);
        let is_simple =
            |node: &Node| !node.has_error() && walk(*node).all(|n| n.kind() != "statement_block");
        let text = statement.filter(is_simple).map_or(text, |node| self.text_of(node));
        Some(text.lines().map(str::trim).collect::<Vec<_>>().join(" "))
    }

    /// The `a` of `a.b().member` on `line`.
    pub fn start_of_chain(&self, line: u32, member: &str) -> Option<&str> {
        let is_access = |node: &Node| {
            let property = node.child_by_field_name("property").map(|name| self.text_of(name));
            property == Some(member) && spans(*node, line)
        };
        let chain = successors(walk(self.top()).find(is_access), |node| {
            let mut fields = ["object", "function", "constructor"].into_iter();
            fields.find_map(|field| node.child_by_field_name(field))
        });
        chain.last().map(|start| self.text_of(start))
    }

    /// The titles, as written, of the test at `line` and its groups, if any of them is computed.
    pub fn computed_titles(&self, line: u32) -> Option<Vec<String>> {
        let (mut titles, mut is_computed) = (Vec::new(), false);
        let mut node = self.top();
        while let Some(inner) = child_at(node, line) {
            node = inner;
            if let Some((callee, title)) = self.as_test(node) {
                let is_literal =
                    title.kind().contains("string") && !self.text_of(title).contains("${");
                is_computed |= !is_literal || callee.contains(".each") || callee.contains(".for");
                titles.push(self.unquoted(title).to_owned());
            }
        }
        is_computed.then_some(titles)
    }

    fn as_test<'a>(&self, call: Node<'a>) -> Option<(&str, Node<'a>)> {
        let (callee, arguments) = (self.callee(call)?, call.child_by_field_name("arguments")?);
        let start = callee.split(['.', '(', '`']).next()?;
        let is_test =
            is_one_of(start, "test it specify describe suite context") || callee.ends_with(".test");
        let has_body = arguments.kind() == "arguments" && arguments.named_child_count() > 1;
        (is_test && has_body).then_some((callee, arguments.named_child(0)?))
    }

    /// The tokens of `top`, without what a formatter changes.
    pub fn without_layout(&self, top: Node) -> String {
        let is_token = |node: &Node| node.child_count() == 0 && !node.kind().contains("comment");
        let tokens = walk(top).filter(is_token).filter_map(|node| match node.kind() {
            "'" | "\"" => Some("\""),
            ";" => None,
            "," if node.next_sibling().is_some_and(|next| is_one_of(next.kind(), ") ] }")) => None,
            _ => Some(self.text_of(node)),
        });
        tokens.collect::<Vec<_>>().join(" ")
    }
}

/// The first named child on `line`. Going through the children would take as long as there are tests.
fn child_at(node: Node<'_>, line: u32) -> Option<Node<'_>> {
    let (mut cursor, row) = (node.walk(), usize::try_from(line).ok()?.checked_sub(1)?);
    cursor.goto_first_child_for_point(Point::new(row, 0))?;
    let from_there =
        successors(Some(cursor.node()), |_| cursor.goto_next_sibling().then(|| cursor.node()));
    from_there.take_while(|child| spans(*child, line)).find(Node::is_named)
}

fn spans(node: Node, line: u32) -> bool {
    let rows = node.start_position().row + 1..=node.end_position().row + 1;
    usize::try_from(line).is_ok_and(|line| rows.contains(&line))
}
