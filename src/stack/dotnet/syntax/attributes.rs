//! What attributes say about a method or a class.

use crate::pattern::Words;
use crate::syntax::tree::Node;

const TEST_MARKS: Words = Words("Test TestCase TestCaseSource");
/// Projects derive their own marks from these, and name them after them.
const TEST_MARK_ENDINGS: Words = Words("Fact Theory TestMethod");
const ROWS: Words = Words("InlineData InlineAutoData TestCase DataRow Arguments");
const ROW_SOURCES: Words =
    Words("MemberData ClassData DynamicData TestCaseSource MethodDataSource");
const HOOKS: Words = Words(
    "SetUp TearDown OneTimeSetUp OneTimeTearDown TestInitialize TestCleanup ClassInitialize \
     ClassCleanup AssemblyInitialize AssemblyCleanup Before After BeforeEvery AfterEvery \
     ModuleInitializer",
);

pub fn of(declaration: Node) -> impl Iterator<Item = Node> {
    let lists = declaration.children().filter(|it| it.kind() == "attribute_list");
    lists.flat_map(Node::children).filter(|it| it.kind() == "attribute")
}

/// `Fact` for `[Xunit.FactAttribute]`.
pub fn name(attribute: Node<'_>) -> &str {
    let name = attribute.field("name").map_or("", Node::last_name);
    name.strip_suffix("Attribute").unwrap_or(name)
}

pub fn is_test(method: Node) -> bool {
    let is_mark = |name: &str| {
        TEST_MARKS.has(name) || TEST_MARK_ENDINGS.iter().any(|ending| name.ends_with(ending))
    };
    method.kind() == "method_declaration" && of(method).map(name).any(is_mark)
}

pub fn is_row(attribute: Node) -> bool {
    ROWS.has(name(attribute))
}

/// The member or class that supplies a test's rows: `Rows` for `[MemberData(nameof(Rows))]`.
pub fn row_source(attribute: Node) -> Option<String> {
    let member = |it: Node| match it.is_call_of(&["nameof"]) {
        true => Some(it.arguments().first()?.last_name().to_owned()),
        false => it.string(),
    };
    let class = |it: Node| {
        (it.kind() == "typeof_expression").then(|| Some(it.only_child()?.last_name().to_owned()))?
    };
    let parts = || attribute.descendants().filter(|_| ROW_SOURCES.has(name(attribute)));
    parts().find_map(member).or_else(|| parts().find_map(class))
}

pub fn is_hook(method: Node) -> bool {
    of(method).any(|attribute| HOOKS.has(name(attribute)))
}

/// Whether a test, or all tests of a class, are left out on no condition.
pub fn is_off(declaration: Node) -> bool {
    of(declaration).filter(|it| !is_row(*it)).any(|attribute| {
        let mut settings = attribute.descendants().filter(|it| it.kind() == "attribute_argument");
        let switches_off = |name| matches!(name, "Skip" | "Ignore" | "Explicit");
        let is_set =
            settings.any(|it| switches_off(it.field_text("name")) && !it.has_token("false"));
        (switches_off(name(attribute)) || is_set)
            && !attribute.mentions(&["SkipWhen", "SkipUnless"])
    })
}
