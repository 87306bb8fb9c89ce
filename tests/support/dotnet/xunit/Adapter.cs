using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;
using Xunit;

namespace StandIn;

/// <summary>Hands the tests to the SDK's own test host, filter and TRX logger.</summary>
[FileExtension(".dll"), DefaultExecutorUri(Address), ExtensionUri(Address)]
public sealed class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Address = "executor://stand-in";

    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger log, ITestCaseDiscoverySink sink)
    {
        foreach (var source in sources) Test.In(Assembly.LoadFrom(source)).Select(test => Describe(test, source)).ToList().ForEach(sink.SendTestCase);
    }

    public void RunTests(IEnumerable<TestCase>? tests, IRunContext? context, IFrameworkHandle? host) =>
        throw new NotSupportedException("The stand-in runs whole assemblies, as `dotnet test` asks.");

    public void RunTests(IEnumerable<string>? sources, IRunContext? context, IFrameworkHandle? host)
    {
        var source = sources!.Single();
        var filter = context!.GetTestCaseFilter(["FullyQualifiedName"], _ => TestCaseProperties.FullyQualifiedName);
        foreach (var test in Test.In(Assembly.LoadFrom(source)))
        {
            var described = Describe(test, source);
            if (filter is null || filter.MatchTestCase(described, _ => test.FullName)) host!.RecordResult(Run(test, described));
        }
        if (context.RunSettings!.SettingsXml!.Contains("XPlat Code Coverage"))
        {
            Test.WriteCoverage(Path.Combine(context.TestRunDirectory!, $"{Guid.NewGuid()}", "coverage.cobertura.xml"), Path.GetDirectoryName(source)!);
        }
    }

    public void Cancel() { }

    static FactAttribute Mark(Test test) => test.Method.GetCustomAttribute<FactAttribute>()!;

    static TestCase Describe(Test test, string source)
    {
        var arguments = test.Method.GetParameters().Zip(test.Row, (parameter, value) => $"{parameter.Name}: {Test.Show(value)}");
        var name = (Mark(test).DisplayName ?? test.FullName) + (test.Row.Length > 0 ? $"({string.Join(", ", arguments)})" : "");
        return new(test.FullName, new(Address), source) { DisplayName = name, Id = Guid.NewGuid() };
    }

    static TestResult Run(Test test, TestCase described)
    {
        if (Mark(test).Skip is not null) return new(described) { Outcome = TestOutcome.Skipped };
        var thrown = test.Run();
        return new(described)
        {
            Outcome = thrown is null ? TestOutcome.Passed : TestOutcome.Failed,
            ErrorMessage = thrown is null or XunitException ? thrown?.Message : $"{thrown.GetType()} : {thrown.Message}",
            ErrorStackTrace = thrown?.StackTrace,
        };
    }
}
