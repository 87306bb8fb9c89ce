//! The linters, type checkers and other checks for .NET.

use crate::stack::common::checks::{Checks, Job, Marker, Scope, marker, tool};
use crate::stack::common::format::Format;

#[rustfmt::skip]
pub const CHECKS: Checks = Checks {
    extensions: "cs fs vb",
    tools: &[
        tool("Roslyn", Job::Build, "dotnet (build|msbuild)", &[
            ("*.csproj Directory.Build.props Directory.Build.targets",
                r"PropertyGroup[^.]*\.(NoWarn|\w*Warnings\w*AsErrors|WarningLevel|Nullable|Analysis(Level|Mode)\w*|EnableNETAnalyzers|RunAnalyzers\w*|EnforceCodeStyleInBuild|CodeAnalysisRuleSet)$"),
            (".editorconfig *.globalconfig", r"dotnet_(analyzer_)?diagnostic|generated_code"), ("*.ruleset", "")]),
        tool("dotnet format", Job::Format, "dotnet (format|csharpier)", &[]),
        tool("dotnet test", Job::Test, "dotnet test", &[]),
        tool("coverage", Job::Coverage, "coverlet .*--threshold", &[("*.csproj Directory.Build.props", r"\.Threshold$")]),
    ],
    signs: "#pragma #nullable SuppressMessage",
    markers: &[
        Marker { then: r"#\s*pragma\s+warning\s+restore", ..marker("Roslyn", Scope::Spot, r"^#\s*pragma\s+warning\s+disable\b([\w, ]*).*") },
        marker("Roslyn", Scope::File, r"^#\s*pragma\s+warning\s+disable\b([\w, ]*).*"),
        Marker { then: r"#\s*nullable\s+(restore|enable)", ..marker("Roslyn", Scope::Spot, r"^#\s*(nullable)\s+disable.*") },
        marker("Roslyn", Scope::File, r"^#\s*(nullable)\s+disable.*"),
        marker("Roslyn", Scope::Spot, r"(?s)^\[(?:assembly:\s*)?[\w.]*SuppressMessage\w*\((.*Target\s*=.*)\)\]"),
        marker("Roslyn", Scope::File, r"(?s)^\[(?:assembly|module):\s*[\w.]*SuppressMessage\w*\((.*)\)\]"),
        marker("Roslyn", Scope::Spot, r"(?s)^\[[\w.]*SuppressMessage\w*\((.*)\)\]"),
    ],
    linters: &[],
    program_folders: "",
    script_runners: &[],
    formats: &[("*.globalconfig", Format::Ini), ("*.csproj *.props *.targets *.ruleset", Format::Xml)],
    project_files: "*.csproj",
    narrowing_flags: |_| "",
};
