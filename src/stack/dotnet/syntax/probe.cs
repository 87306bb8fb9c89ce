// Added to the end of a probed test file. It relies on none of that file's imports, and on C# 7.
#pragma warning disable

[System.CodeDom.Compiler.GeneratedCode("provegreen", "1")]
static class ProvegreenProbe
{
    /// <summary>Hands <paramref name="actual"/> on, unless the assertion takes two wrong values for it.</summary>
    public static TActual Binds<TActual>(
        TActual actual,
        int line,
        System.Func<TActual, System.Threading.Tasks.Task<bool>> one,
        System.Func<TActual, System.Threading.Tasks.Task<bool>> other)
    {
        var takesBoth = false;
        var trial = new System.Threading.Thread(() =>
        {
            try
            {
                takesBoth = one(actual).Result && other(actual).Result;
            }
            catch (System.Exception)
            {
            }
        });
        trial.IsBackground = true;
        // Outside the test's context, no scope collects a failed assertion, so each one throws.
        using (System.Threading.ExecutionContext.SuppressFlow()) trial.Start();
        // The comparison may wait for a lock that the test holds.
        trial.Join(System.TimeSpan.FromSeconds(30));
        return takesBoth ? throw new System.InvalidOperationException("MARKER" + ":" + line) : actual;
    }

    public static bool Differ(object right, object wrong) => Fields(right, 4) != Fields(wrong, 4);

    /// <summary>Shows whether two values differ, where a constructor may clamp and Equals may lie.</summary>
    static string Fields(object value, int depth)
    {
        if (value is null || value is System.IConvertible || depth == 0) return (value as System.IConvertible)?.ToString();
        var parts = new System.Collections.Generic.List<string>();
        const System.Reflection.BindingFlags All =
            System.Reflection.BindingFlags.Instance | System.Reflection.BindingFlags.Public | System.Reflection.BindingFlags.NonPublic;
        foreach (var item in value as System.Array ?? new object[0]) parts.Add(Fields(item, depth - 1));
        foreach (var field in value.GetType().GetFields(All)) parts.Add(Fields(field.GetValue(value), depth - 1));
        return string.Join(",", parts);
    }
}
