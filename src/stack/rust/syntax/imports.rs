//! `use` declarations, and the files that `mod` declarations refer to.

use super::attributes;
use crate::syntax::file::File;
use crate::syntax::part::Part;
use crate::syntax::tree::{Import, Node};

pub fn of(node: Node) -> Vec<Import> {
    let mut imports = Vec::new();
    match (node.kind(), node.field("argument")) {
        ("use_declaration", Some(tree)) => flatten(tree, &[], &mut imports),
        ("extern_crate_declaration", _) => {
            let name = node.field_text("name");
            imports.push(Import::new(node.field("alias").map_or(name, Node::text), "", name));
        }
        _ => {}
    }
    for import in &mut imports {
        let is_this_file = import.module == "super" && node.parent_kind() == "declaration_list";
        let may_be_a_trait = import.name.starts_with(char::is_uppercase) || import.name == "_";
        import.ambient = !is_this_file && (import.ambient || may_be_a_trait);
    }
    imports
}

fn flatten<'a>(tree: Node<'a>, prefix: &[&'a str], imports: &mut Vec<Import>) {
    let extended = |path: Option<Node<'a>>| {
        [prefix.to_vec(), path.map(Node::chain).unwrap_or_default()].concat()
    };
    match tree.kind() {
        "use_list" => tree.children().for_each(|entry| flatten(entry, prefix, imports)),
        "scoped_use_list" => {
            let prefix = extended(tree.field("path"));
            tree.field("list").into_iter().for_each(|list| flatten(list, &prefix, imports));
        }
        "use_wildcard" => {
            imports.push(Import::new("", "*", &extended(tree.only_child()).join("::")))
        }
        kind => {
            let mut path =
                extended(if kind == "use_as_clause" { tree.field("path") } else { Some(tree) });
            path.pop_if(|last| *last == "self");
            let last = path.pop().unwrap_or("self");
            let name = tree.field("alias").map_or(last, Node::text);
            imports.push(match path.is_empty() {
                true => Import::new(name, "", last),
                false => Import::new(name, last, &path.join("::")),
            });
        }
    }
}

pub fn test_only_paths(file: &File) -> Vec<String> {
    let own = attributes::is_test_only_inside(file.root).then(|| file.path.to_owned());
    let is_declaration =
        |part: &&Part| part.test_only && part.node.kind() == "mod_item" && part.holes.is_empty();
    let declared =
        file.parts.iter().filter(is_declaration).flat_map(|part| module_paths(file.path, part));
    own.into_iter().chain(declared).collect()
}

/// The file of the module that `part` declares, and the folder of its submodules.
fn module_paths(path: &str, part: &Part) -> Vec<String> {
    let mut folder: Vec<&str> = path.split('/').collect();
    let stem = folder.pop().unwrap_or_default().trim_end_matches(".rs");
    let is_target = folder.last().is_none_or(|it| matches!(*it, "bin" | "examples" | "benches"));
    let is_root = is_target || matches!(stem, "lib" | "main" | "mod") || folder == ["tests"];
    let attribute = part.head.iter().find(|&&attribute| attributes::name(attribute) == "path");
    let explicit = attribute.and_then(|it| it.descendants().find_map(Node::string));
    if !is_root && (explicit.is_none() || !part.scope().is_empty()) {
        folder.push(stem);
    }
    folder.extend(part.scope().iter().map(String::as_str));
    let Some(explicit) = explicit else {
        folder.push(part.name().trim_start_matches("r#"));
        return vec![folder.join("/") + ".rs", folder.join("/") + "/"];
    };
    for segment in explicit.split('/').filter(|&segment| segment != ".") {
        match segment {
            ".." => drop(folder.pop()),
            _ => folder.push(segment),
        }
    }
    vec![folder.join("/")]
}
