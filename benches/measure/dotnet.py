"""What `verify` costs on a small .NET solution, in warm runs of `dotnet test`."""

import json
import os
from collections.abc import Iterator

from .bench import HERE, Bench, Files, Project, Result, write

TOP = HERE.parent.parent
MUTANTS, FUNCTIONS = 27, 9
LIBRARY, TESTS = "src/Shop/Shop.csproj", "tests/Shop.Tests/Shop.Tests.csproj"
PACKAGES = "Microsoft.NET.Test.Sdk;xunit;xunit.runner.visualstudio;coverlet.collector"
FEED = f'<clear /><add key="installed" value="{TOP}/.tools/nuget/packages" />'


def project_file(items: str) -> str:
    return (
        '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>'
        "<TargetFramework>net10.0</TargetFramework><NuGetAudit>false</NuGetAudit>"
        f"</PropertyGroup><ItemGroup>{items}</ItemGroup></Project>\n"
    )


def module(number: int) -> Files:
    code = "    public static int Fee{0}(int n) => n >= 10 ? n * 2 : n + {0};\n"
    test = (
        "    [Fact]\n    public void Fee{0}()\n    {{\n"
        "        Assert.Equal(9 + {0}, Fees{1}.Fee{0}(9));\n"
        "        Assert.Equal(20, Fees{1}.Fee{0}(10));\n    }}\n"
    )
    functions = range(1, FUNCTIONS + 1)
    return {
        f"src/Shop/Fees{number}.cs": f"public static class Fees{number}\n{{\n"
        + "".join(map(code.format, functions))
        + "}\n",
        f"tests/Shop.Tests/Fees{number}Tests.cs": "using Xunit;\n\n"
        + f"public class Fees{number}Tests\n{{\n"
        + "".join(test.format(it, number) for it in functions)
        + "}\n",
    }


def solution(bench: Bench) -> Project:
    versions = TOP / "tests/support/dotnet/Directory.Packages.props"
    references = f'<PackageReference Include="{PACKAGES}" />'
    references += f'<ProjectReference Include="../../{LIBRARY}" />'
    listed = "".join(f'<Project Path="{path}" />' for path in (LIBRARY, TESTS))
    files = {
        ".gitignore": "bin/\nobj/\n",
        "Shop.slnx": f"<Solution>{listed}</Solution>\n",
        "Directory.Packages.props": versions.read_text(),
        "nuget.config": f"<configuration><packageSources>{FEED}</packageSources></configuration>\n",
        LIBRARY: project_file(""),
        TESTS: project_file(references),
    }
    project = bench.project("dotnet", {**files, **module(0)})
    project.variables |= {
        "PATH": os.environ["PATH"],
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
        "MSBUILDDISABLENODEREUSE": "1",
    }
    return project


def change(project: Project, number: int) -> None:
    project.run(["sh", "-c", "git add -A && git commit -qm 'Go on' --allow-empty"])
    write(project.repo, module(number))


def plain_run(project: Project) -> float:
    """The median after a change, with a compiler server that is warm, and is then ended."""
    server, walls = f"provegreen-bench-{os.getpid()}", []
    command = ["env", f"SharedCompilationId={server}", "dotnet", "test"]
    try:
        project.run(command)
        for number in 1, 2, 3:
            change(project, number)
            walls.append(project.run(command).wall)
    finally:
        compiler = next(TOP.glob(".tools/dotnet/lib/dotnet/sdk/*/Roslyn/bincore/VBCSCompiler.dll"))
        project.run(["dotnet", str(compiler), f"-pipename:{server}", "-shutdown"])
    return sorted(walls)[1]


def verify(bench: Bench) -> Iterator[Result]:
    project = solution(bench)
    suite = plain_run(project)
    project.provegreen("verify", "--mutants", "1")
    for number, mutants, most in (4, 0, 3), (5, MUTANTS, 7):
        change(project, number)
        timing = project.provegreen("verify", "--json", "--mutants", str(mutants))
        report, _ = json.JSONDecoder().raw_decode(timing.output[timing.output.index("{") :])
        if mutants and report["mutants"]["total"] != mutants:
            raise SystemExit(f"`verify` did not try {mutants} mutants: {report['mutants']}")
        yield Result(
            f".NET, a second `verify` with {mutants} mutants: against a warm `dotnet test`",
            f"at most {most}",
            f"{timing.wall / suite:.2f} ({timing.wall:.1f} s against {suite:.1f} s)",
            timing.wall <= most * suite,
        )
