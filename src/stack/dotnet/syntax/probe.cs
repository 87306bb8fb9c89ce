// Added to the end of a probed test file. It relies on none of that file's imports.
#pragma warning disable
#nullable disable

[System.CodeDom.Compiler.GeneratedCode("provegreen", "1")]
file static class ProvegreenProbe
{
    /// <summary>Hands <paramref name="actual"/> on, unless the assertion takes two wrong values for it.</summary>
    public static TActual Binds<TActual, TExpected>(
        TActual actual,
        int line,
        TExpected right,
        System.Func<TExpected> one,
        System.Func<TExpected> other,
        System.Func<TExpected, TActual, System.Threading.Tasks.Task> assertion)
    {
        bool Takes(System.Func<TExpected> make)
        {
            try
            {
                var wrong = make();
                assertion(wrong, actual).GetAwaiter().GetResult();
                return Fields(wrong, 4) != Fields(right, 4);
            }
            catch (System.Exception)
            {
                return false;
            }
        }

        return Takes(one) && Takes(other) ? throw new System.InvalidOperationException("MARKER" + ":" + line) : actual;
    }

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
