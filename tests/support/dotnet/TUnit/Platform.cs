using System.Reflection;
using System.Text.RegularExpressions;
using System.Xml.Linq;

namespace StandIn;

/// <summary>The documented options and exit codes of a Microsoft.Testing.Platform application.</summary>
public static class Platform
{
    const int Failed = 2, BadArguments = 5, NoTests = 8;
    static readonly XNamespace Trx = "http://microsoft.com/schemas/VisualStudio/TeamTest/2010";
    static readonly string[] Switches = ["--report-trx", "--coverage"];
    static readonly string[] Settings =
        ["--report-trx-filename", "--results-directory", "--treenode-filter", "--coverage-output", "--coverage-output-format", "--server", "--dotnet-test-pipe"];

    public static int Run(string[] arguments)
    {
        var options = new Dictionary<string, string>();
        for (var words = new Queue<string>(arguments); words.TryDequeue(out var word);)
        {
            if (!Switches.Contains(word) && !Settings.Contains(word))
            {
                Console.WriteLine($"Unknown option '{word}'");
                return BadArguments;
            }
            options[word] = Settings.Contains(word) ? words.Dequeue() : "";
        }
        using var pipe = options.TryGetValue("--dotnet-test-pipe", out var name) ? Handshake.With(name) : null;
        var filter = options.GetValueOrDefault("--treenode-filter", "/*/*/*/*");
        var results = Test.In(Assembly.GetEntryAssembly()!).Where(test => Matches(test, filter)).Select(test => (test, thrown: test.Run())).ToList();
        var folder = Directory.CreateDirectory(options.GetValueOrDefault("--results-directory", "TestResults")).FullName;
        if (options.ContainsKey("--report-trx")) Report(results).Save(Path.Combine(folder, options.GetValueOrDefault("--report-trx-filename", "run.trx")));
        if (options.ContainsKey("--coverage")) Test.WriteCoverage(Path.Combine(folder, options["--coverage-output"]), AppContext.BaseDirectory);
        return results.Count == 0 ? NoTests : results.Any(it => it.thrown is not null) ? Failed : 0;
    }

    static bool Matches(Test test, string filter)
    {
        string?[] path = ["", test.Class.Assembly.GetName().Name, test.Class.Namespace, test.Class.Name, test.Method.Name];
        return path.Zip(filter.Split('/')).All(step => Regex.IsMatch(step.First ?? "", $"^({step.Second.Replace("*", ".*")})$"));
    }

    static XElement Report(List<(Test Test, Exception? Thrown)> results)
    {
        var (outcomes, definitions) = (new XElement(Trx + "Results"), new XElement(Trx + "TestDefinitions"));
        foreach (var (test, thrown) in results)
        {
            var (id, name) = (Guid.NewGuid(), test.Method.Name + (test.Row.Length > 0 ? $"({string.Join(", ", test.Row)})" : ""));
            var error = thrown is null ? null : new XElement(Trx + "Output", new XElement(Trx + "ErrorInfo",
                new XElement(Trx + "Message", $"{thrown.GetType().Name}: {thrown.Message}"), new XElement(Trx + "StackTrace", thrown.StackTrace)));
            outcomes.Add(new XElement(Trx + "UnitTestResult",
                new XAttribute("testId", id), new XAttribute("testName", name), new XAttribute("outcome", thrown is null ? "Passed" : "Failed"), error));
            definitions.Add(new XElement(Trx + "UnitTest", new XAttribute("id", id), new XAttribute("name", name),
                new XElement(Trx + "TestMethod", new XAttribute("className", test.Class.FullName!), new XAttribute("name", test.Method.Name))));
        }
        var summary = new XElement(Trx + "ResultSummary", new XAttribute("outcome", results.Any(it => it.Thrown is not null) ? "Failed" : "Completed"),
            new XElement(Trx + "Counters", new XAttribute("total", results.Count)));
        return new(Trx + "TestRun", outcomes, definitions, summary);
    }
}
