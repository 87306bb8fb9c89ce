// Takes over a test assembly as its start-up hook, to run its tests many times in one process, or to
// report on a program that cannot. `harness/standby/server.rs` describes the orders and events.

using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Text.Json.Nodes;
using System.Threading;
using System.Xml.Linq;
using Provegreen;

internal static class StartupHook
{
    public static void Initialize()
    {
        var (job, folder, kind) = (Take("JOB"), Take("FOLDER"), Take("ENGINE"));
        var settings = Take("SETTINGS");
        // The programs that tests start are to run as themselves.
        Environment.SetEnvironmentVariable("DOTNET_STARTUP_HOOKS", null);
        if (job == "report")
        {
            Environment.Exit(Trx.Write(new TestServer().RunAll(), Path.Combine(folder, "results.trx")));
        }
        new Standby(folder).Serve(() => Engine.Start(kind, settings));
    }

    private static string Take(string name)
    {
        var value = Environment.GetEnvironmentVariable("PROVEGREEN_HOST_" + name);
        Environment.SetEnvironmentVariable("PROVEGREEN_HOST_" + name, null);
        return value ?? "";
    }
}

namespace Provegreen
{
    /// <summary>A test method, whose rows pass or fail together.</summary>
    internal sealed record Method(int[] Tests, Case[] Cases);

    internal sealed class Standby
    {
        private readonly string folder, positionFile, reachFile;
        private readonly ConcurrentDictionary<int, int> visits = new();
        private Engine engine = null!;
        private Method[] methods = Array.Empty<Method>();
        private volatile int[] position;
        private bool isUsed;

        public Standby(string folder)
        {
            this.folder = folder;
            var plan = Read("tests.json");
            (positionFile, reachFile) = ((string)plan["position"]!, (string)plan["reach"]!);
            position = ReadPosition();
            AppDomain.CurrentDomain.SetData("Provegreen.Variant", new Func<int, int>(Variant));
        }

        public void Serve(Func<Engine> start)
        {
            engine = start();
            var known = engine.Discover().SelectMany(test => test.Names().Select(name => (name, test)));
            var cases = known.ToLookup(it => it.name, it => it.test);
            methods = Read("methods.json").AsArray()
                .Select(it => new Method(
                    Numbers(it!["tests"]!),
                    it["names"]!.AsArray().SelectMany(name => cases[(string)name!]).Distinct().ToArray()))
                .Where(method => method.Cases.Length > 0)
                .ToArray();
            Tell("ready");
            for (var path = Path.Combine(folder, "order.json"); ; Thread.Sleep(1))
            {
                if (File.Exists(path))
                {
                    var order = Read("order.json");
                    File.Delete(path);
                    Tell("done", ("crashed", !Obey(order)));
                    isUsed = true;
                }
            }
        }

        private int Variant(int site)
        {
            var now = position;
            if (now[2] > 0)
            {
                visits.AddOrUpdate(site, 1, (_, count) => count + 1);
            }
            return site == now[0] ? now[1] : 0;
        }

        /// <summary>False if only a new process can answer.</summary>
        private bool Obey(JsonNode order)
        {
            var owners = methods.SelectMany(it => it.Tests.Select(test => (test, it))).ToLookup(it => it.test, it => it.it);
            var due = Numbers(order["tests"]!).SelectMany(test => owners[test]).Distinct().ToArray();
            position = ReadPosition();
            if ((bool)order["survey"]!)
            {
                Survey(due);
                return true;
            }
            var failing = RunUntilFailure(due);
            var hasMutant = position[1] != 0;
            if (!isUsed)
            {
                return true;
            }
            // What earlier runs left in static fields may hide a mutant, or fail a test.
            if (!hasMutant || failing is null)
            {
                return !hasMutant && failing is null;
            }
            position = new int[3];
            Tell("ready");
            return Run(failing).Values.All(hasPassed => hasPassed);
        }

        /// <summary>Returns the group in which a test failed. The likeliest tests come first, so groups grow.</summary>
        private Method[]? RunUntilFailure(Method[] due)
        {
            for (int done = 0, size = 1; done < due.Length; done += size, size *= 4)
            {
                var group = due.Skip(done).Take(size).ToArray();
                if (!RunAndTell(group))
                {
                    return group;
                }
            }
            return null;
        }

        /// <summary>
        /// Notes who reaches each site, in ever larger groups if it takes long. Then all run again: a
        /// site that is not visited as often the second time fills some cache, which any test may read.
        /// </summary>
        private void Survey(Method[] due)
        {
            var loading = TakeVisits().Keys.ToHashSet();
            var groups = new List<(Method[] Methods, Dictionary<int, int> Visits)>();
            var clock = Stopwatch.StartNew();
            for (var done = 0; done < due.Length; done += groups[^1].Methods.Length)
            {
                var group = due.Skip(done).Take(1 << Math.Min(20, (int)clock.Elapsed.TotalSeconds / 2)).ToArray();
                RunAndTell(group);
                groups.Add((group, TakeVisits()));
                Tell("ready");
            }
            var lines = new List<string>();
            foreach (var (group, first) in groups)
            {
                Run(group);
                var second = TakeVisits();
                loading.UnionWith(first.Except(second).Concat(second.Except(first)).Select(it => it.Key));
                lines.Add("> " + string.Join(" ", group.SelectMany(it => it.Tests)));
                lines.AddRange(first.Keys.Select(site => $"{site}"));
                Tell("ready");
            }
            File.AppendAllLines(reachFile, lines.Append(">").Concat(loading.Select(site => $"!{site}")));
        }

        private bool RunAndTell(Method[] group)
        {
            if (group.Length == 1)
            {
                Tell("started", ("test", group[0].Tests[0]));
            }
            var clock = Stopwatch.StartNew();
            var verdicts = Run(group);
            var seconds = clock.Elapsed.TotalSeconds / group.Sum(it => it.Tests.Length);
            foreach (var (method, hasPassed) in verdicts)
            {
                Array.ForEach(method.Tests, test => Tell("ended", ("test", test), ("passed", hasPassed), ("seconds", seconds)));
            }
            return verdicts.Values.All(hasPassed => hasPassed);
        }

        /// <summary>Whether each method passed. One of which nothing ran is left out.</summary>
        private Dictionary<Method, bool> Run(Method[] group)
        {
            var results = engine.Run(group.SelectMany(it => it.Cases).ToArray());
            var ran = results.Where(it => it.Outcome != Outcome.NotExecuted).ToArray();
            var byId = ran.ToLookup(it => it.Case.Id);
            var byMethod = ran.ToLookup(it => it.Case.Class + it.Case.Method);
            // Rows that are made as a test runs have ids of their own.
            IEnumerable<Result> Of(Method method) =>
                method.Cases.SelectMany(it => byId[it.Id].Concat(byMethod[it.Class + it.Method]));
            return group.Where(it => Of(it).Any())
                .ToDictionary(it => it, it => Of(it).All(result => result.Outcome == Outcome.Passed));
        }

        private Dictionary<int, int> TakeVisits() =>
            visits.Keys.ToDictionary(site => site, site => visits.TryRemove(site, out var count) ? count : 0);

        private int[] ReadPosition() => Array.ConvertAll(File.ReadAllText(positionFile).Split(' '), int.Parse);

        private JsonNode Read(string name) => JsonNode.Parse(File.ReadAllText(Path.Combine(folder, name)))!;

        private static int[] Numbers(JsonNode list) => list.AsArray().Select(it => (int)it!).ToArray();

        private void Tell(string name, params (string Key, JsonNode? Value)[] fields)
        {
            var line = new JsonObject { ["event"] = name };
            Array.ForEach(fields, field => line[field.Key] = field.Value);
            File.AppendAllText(Path.Combine(folder, "events.jsonl"), line.ToJsonString() + "\n");
        }
    }

    internal static class Trx
    {
        /// <summary>Returns the status with which the platform would exit.</summary>
        public static int Write(IReadOnlyList<Result> results, string path)
        {
            var definitions = results.Select((it, id) => new XElement("UnitTest",
                new XAttribute("id", id),
                new XElement("TestMethod", Attribute("className", it.Case.Class), Attribute("name", it.Case.Method))));
            var outcomes = results.Select((it, id) => new XElement("UnitTestResult",
                new XAttribute("testId", id),
                Attribute("testName", it.Case.Title),
                new XAttribute("outcome", it.Outcome),
                new XElement("Output", new XElement("ErrorInfo",
                    new XElement("Message", Printable(it.Message)),
                    new XElement("StackTrace", Printable(it.Trace))))));
            var hasFailed = results.Any(it => it.Outcome == Outcome.Failed);
            var summary = new XElement("ResultSummary", new XAttribute("outcome", hasFailed ? "Failed" : "Completed"));
            new XElement("TestRun", new XElement("TestDefinitions", definitions), new XElement("Results", outcomes), summary).Save(path);
            return hasFailed ? 2 : 0;
        }

        private static XAttribute Attribute(string name, string value) => new(name, Printable(value));

        private static string Printable(string text) =>
            string.Concat(text.EnumerateRunes().Where(it => !it.IsBmp || System.Xml.XmlConvert.IsXmlChar((char)it.Value)));
    }
}
