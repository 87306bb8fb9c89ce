// The two ways to find and run tests inside this process.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Reflection;
using System.Text;
using System.Text.Json.Nodes;
using System.Threading;
using System.Xml.Linq;
#if VSTEST
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;
#endif

namespace Provegreen;

/// <summary>In the words of TRX.</summary>
internal enum Outcome { Passed, Failed, NotExecuted }

internal sealed record Result(Case Case, Outcome Outcome, string Message = "", string Trace = "");

/// <summary>A test or a row. <c>Native</c> is what its engine knows it as.</summary>
internal sealed record Case(string Id, string Class, string Method, string Title, object Native)
{
    /// <summary>Its full name, with and without what may be arguments.</summary>
    public IEnumerable<string> Names()
    {
        var name = Class == "" ? Method : $"{Class}.{Method}";
        var ends = Enumerable.Range(0, name.Length).Where(it => name[it] is '(' or '<');
        return ends.Select(end => name[..end].TrimEnd()).Append(name);
    }
}

internal abstract class Engine
{
    public abstract IReadOnlyList<Case> Discover();

    public abstract IReadOnlyList<Result> Run(Case[] cases);

    public static Engine Start(string kind, string settingsFile)
    {
        var settings = settingsFile == "" ? new XElement("RunSettings") : XElement.Load(settingsFile);
        foreach (var variable in settings.Elements("RunConfiguration").Elements("EnvironmentVariables").Elements())
        {
            Environment.SetEnvironmentVariable(variable.Name.LocalName, variable.Value);
        }
#if VSTEST
        if (kind == "adapter")
        {
            return new Adapters(settings);
        }
#endif
        return new TestServer();
    }
}

/// <summary>Starts the program as the server that Microsoft.Testing.Platform is to an editor.</summary>
internal sealed class TestServer : Engine
{
    private readonly Stream stream;
    private int requests;

    public TestServer()
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        var own = new[] { "--server", "--client-host", "127.0.0.1", "--client-port", $"{((IPEndPoint)listener.LocalEndpoint).Port}" };
        var arguments = own.Concat(Environment.GetCommandLineArgs().Skip(1)).ToArray();
        var main = Assembly.GetEntryAssembly()!.EntryPoint!;
        // It returns only if it refuses to serve.
        new Thread(() => Environment.Exit(main.Invoke(null, new object[] { arguments }) is int code and not 0 ? code : 1)).Start();
        var client = listener.AcceptTcpClient();
        listener.Stop();
        client.NoDelay = true;
        stream = client.GetStream();
        Ask("initialize", new JsonObject
        {
            ["processId"] = Environment.ProcessId,
            ["clientInfo"] = new JsonObject { ["name"] = "provegreen", ["version"] = "1.0.0" },
            ["capabilities"] = new JsonObject { ["testing"] = new JsonObject { ["debuggerProvider"] = false } },
        });
    }

    public override IReadOnlyList<Case> Discover() => Ask("testing/discoverTests", NewRun()).Select(CaseOf).ToArray();

    public override IReadOnlyList<Result> Run(Case[] cases)
    {
        var run = NewRun();
        run["tests"] = new JsonArray(cases.Select(it => new JsonObject { ["uid"] = it.Id, ["display-name"] = it.Title }).ToArray<JsonNode?>());
        return Results(Ask("testing/runTests", run));
    }

    public IReadOnlyList<Result> RunAll() => Results(Ask("testing/runTests", NewRun()));

    private static JsonObject NewRun() => new() { ["runId"] = Guid.NewGuid().ToString() };

    private static string Text(JsonNode node, string key) => (string?)node[key] ?? "";

    private static Case CaseOf(JsonNode node)
    {
        var (space, type) = (Text(node, "location.namespace"), Text(node, "location.type"));
        var owner = space == "" || type.StartsWith(space + ".", StringComparison.Ordinal) ? type : $"{space}.{type}";
        var method = Text(node, type == "" ? "vstest.TestCase.FullyQualifiedName" : "location.method");
        return new Case(Text(node, "uid"), owner, method == "" ? Text(node, "uid") : method, Text(node, "display-name"), node);
    }

    private static Result[] Results(IEnumerable<JsonNode> nodes)
    {
        Outcome OutcomeOf(JsonNode node) => Text(node, "execution-state") switch
        {
            "passed" => Outcome.Passed,
            "skipped" => Outcome.NotExecuted,
            _ => Outcome.Failed,
        };
        return nodes.Where(it => Text(it, "execution-state") is not ("" or "discovered" or "in-progress"))
            .Select(it => new Result(CaseOf(it), OutcomeOf(it), Text(it, "error.message"), Text(it, "error.stacktrace")))
            .ToArray();
    }

    /// <summary>Returns each state of a test that the server tells of before it answers.</summary>
    private List<JsonNode> Ask(string method, JsonObject parameters)
    {
        var request = new JsonObject { ["jsonrpc"] = "2.0", ["id"] = ++requests, ["method"] = method, ["params"] = parameters };
        var body = request.ToJsonString();
        stream.Write(Encoding.UTF8.GetBytes($"Content-Length: {Encoding.UTF8.GetByteCount(body)}\r\n\r\n{body}"));
        var nodes = new List<JsonNode>();
        for (var message = Receive(); ; message = Receive())
        {
            if (message["method"] is null)
            {
                return message["error"] is { } error ? throw new InvalidOperationException(error.ToJsonString()) : nodes;
            }
            if (Text(message, "method") == "testing/testUpdates/tests" && message["params"]!["changes"] is JsonArray changes)
            {
                nodes.AddRange(changes.Select(change => change!["node"]!));
            }
        }
    }

    private JsonNode Receive()
    {
        var reader = new BinaryReader(stream);
        var head = "";
        while (!head.EndsWith("\n\r\n", StringComparison.Ordinal) && !head.EndsWith("\n\n", StringComparison.Ordinal))
        {
            head += (char)reader.ReadByte();
        }
        var length = head.Split('\n').First(it => it.StartsWith("Content-Length", StringComparison.OrdinalIgnoreCase));
        return JsonNode.Parse(reader.ReadBytes(int.Parse(length.Split(':')[1])))!;
    }
}

#if VSTEST
/// <summary>Calls the project's adapters as VSTest's own host would.</summary>
internal sealed class Adapters : Engine, IRunContext, IRunSettings, IFrameworkHandle, ITestCaseDiscoverySink
{
    private readonly Type[] types;
    private readonly List<Case> found = new();
    private readonly List<Result> results = new();

    public Adapters(XElement settings)
    {
        if (settings.Element("RunConfiguration") is null)
        {
            settings.Add(new XElement("RunConfiguration"));
        }
        // In an editor's mode, xUnit runs the tests that it is given without looking for them again.
        settings.Element("RunConfiguration")!.SetElementValue("DesignMode", true);
        settings.Element("RunConfiguration")!.SetElementValue("CollectSourceInformation", false);
        SettingsXml = settings.ToString();
        var files = Directory.GetFiles(AppContext.BaseDirectory).Where(it => it.EndsWith("TestAdapter.dll", StringComparison.OrdinalIgnoreCase));
        types = files.SelectMany(it => TypesIn(Assembly.LoadFrom(it))).Where(it => it.IsClass && !it.IsAbstract).ToArray();
    }

    public string SettingsXml { get; }
    public IRunSettings RunSettings => this;
    public bool KeepAlive => false;
    public bool InIsolation => false;
    public bool IsDataCollectionEnabled => false;
    public bool IsBeingDebugged => false;
    public string TestRunDirectory => Path.GetTempPath();
    public string? SolutionDirectory => null;
    public bool EnableShutdownAfterTestRun { get; set; }

    public override IReadOnlyList<Case> Discover()
    {
        foreach (var type in types.Where(typeof(ITestDiscoverer).IsAssignableFrom))
        {
            Create<ITestDiscoverer>(type).DiscoverTests(new[] { Assembly.GetEntryAssembly()!.Location }, this, this, this);
        }
        return found;
    }

    public override IReadOnlyList<Result> Run(Case[] cases)
    {
        results.Clear();
        foreach (var group in cases.Select(it => (TestCase)it.Native).GroupBy(it => it.ExecutorUri))
        {
            bool Serves(Type type) => type.GetCustomAttribute<ExtensionUriAttribute>() is { } mark && new Uri(mark.ExtensionUri) == group.Key;
            var executor = types.Where(typeof(ITestExecutor).IsAssignableFrom).First(Serves);
            Create<ITestExecutor>(executor).RunTests(group.ToArray(), this, this);
        }
        return results.ToArray();
    }

    public void SendTestCase(TestCase test)
    {
        lock (found)
        {
            found.Add(CaseOf(test));
        }
    }

    public void RecordResult(TestResult result)
    {
        var outcome = result.Outcome switch
        {
            TestOutcome.Passed => Outcome.Passed,
            TestOutcome.Failed => Outcome.Failed,
            _ => Outcome.NotExecuted,
        };
        lock (results)
        {
            results.Add(new Result(CaseOf(result.TestCase), outcome));
        }
    }

    public ISettingsProvider? GetSettings(string? name) => null;
    public ITestCaseFilterExpression? GetTestCaseFilter(IEnumerable<string>? properties, Func<string, TestProperty?> provider) => null;
    public int LaunchProcessWithDebuggerAttached(string file, string? folder, string? arguments, IDictionary<string, string?>? variables) => throw new NotSupportedException();
    public void RecordStart(TestCase test) { }
    public void RecordEnd(TestCase test, TestOutcome outcome) { }
    public void RecordAttachments(IList<AttachmentSet> attachments) { }
    public void SendMessage(TestMessageLevel level, string message) { }

    private static Case CaseOf(TestCase test) => new(test.Id.ToString(), "", test.FullyQualifiedName, test.DisplayName, test);

    private static T Create<T>(Type type) => (T)Activator.CreateInstance(type, nonPublic: true)!;

    /// <summary>An adapter may have types for a platform that the project does not use.</summary>
    private static IEnumerable<Type> TypesIn(Assembly assembly)
    {
        try
        {
            return assembly.GetTypes();
        }
        catch (ReflectionTypeLoadException partly)
        {
            return partly.Types.OfType<Type>();
        }
    }
}
#endif
