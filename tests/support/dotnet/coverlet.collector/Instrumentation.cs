using System.Collections.Concurrent;

namespace Microsoft.CodeAnalysis.Runtime;

/// <summary>What code compiled with <c>-instrument:TestCoverage</c> calls: one flag for each statement.</summary>
public static class Instrumentation
{
    internal static readonly ConcurrentDictionary<(Guid Module, int Method), bool[]> Flags = new();

    public static bool[] CreatePayload(Guid module, int method, int file, ref bool[] flags, int length) =>
        flags = Flags.GetOrAdd((module, method), _ => new bool[length]);

    public static bool[] CreatePayload(Guid module, int method, int[] files, ref bool[] flags, int length) =>
        CreatePayload(module, method, 0, ref flags, length);

    public static void FlushPayload() { }
}
