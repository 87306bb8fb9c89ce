// Added to the end of a probed test file. It relies on none of that file's imports, and on C# 7.
#pragma warning disable

[System.CodeDom.Compiler.GeneratedCode("provegreen", "1")]
static class ProvegreenProbe
{
    /// <summary>Hands <paramref name="actual"/> on if the assertion rejects a wrong value for it.</summary>
    public static TActual Binds<TActual>(
        TActual actual,
        int line,
        System.Func<TActual, System.Threading.Tasks.Task> one,
        System.Func<TActual, System.Threading.Tasks.Task> other)
    {
        var outcome = "?" + line + " it did not end within 30 seconds";
        var trial = new System.Threading.Thread(() =>
        {
            var soFar = ":" + line;
            foreach (var attempt in new[] { one, other })
            {
                try
                {
                    attempt(actual).GetAwaiter().GetResult();
                }
                catch (System.Exception error)
                {
                    var why = error is NoOtherValue ? error.Message : "a wrong value throws " + error.GetType().Name;
                    soFar = IsRejection(error.GetType()) ? null : "?" + line + " " + why;
                    if (soFar is null) break;
                }
            }
            outcome = soFar;
        });
        trial.IsBackground = true;
        // Outside the test's context, no scope collects a failed assertion, so each one throws.
        using (System.Threading.ExecutionContext.SuppressFlow()) trial.Start();
        // The comparison may wait for a lock that the test holds.
        trial.Join(System.TimeSpan.FromSeconds(30));
        return outcome is string told ? throw new System.InvalidOperationException("MARKER" + told) : actual;
    }

    static bool IsRejection(System.Type error) =>
        error != null && (error.Name.Contains("Assert") || error.Name == "XunitException" || IsRejection(error.BaseType));

    /// <summary>A constructor may refuse wrong arguments, or clamp them. Then the fields are changed instead.</summary>
    public static T Other<T>(T right, System.Func<T> construct, int variant)
    {
        try
        {
            var wrong = construct();
            if (Shown(wrong, 4) != Shown(right, 4)) return wrong;
        }
        catch (System.Exception)
        {
        }
        var changed = Changed(right, ref variant, 4);
        return Shown(changed, 4) != Shown(right, 4) ? (T)changed : throw new NoOtherValue();
    }

    /// <summary>A copy with every field changed, since an honest Equals may ignore some.</summary>
    static object Changed(object value, ref int variant, int depth)
    {
        var (type, isNear) = (value?.GetType(), variant++ % 2 == 0);
        if (value is bool truth) return !truth;
        if (value is string text) return isNear ? text + "q" : "q" + text;
        if (value is System.Enum) return System.Enum.ToObject(type, System.Convert.ToInt64(value) ^ 1);
        if (System.Type.GetTypeCode(type) >= System.TypeCode.SByte && System.Type.GetTypeCode(type) <= System.TypeCode.Decimal)
        {
            var number = System.Convert.ToDecimal(value);
            return System.Convert.ChangeType(isNear ? number + 1 : number / 2 + 37, type);
        }
        // The fields of the platform's own types have to agree with each other.
        var isOwn = type != null && (type.Name.StartsWith("ValueTuple") || !type.FullName.StartsWith("System.") && !type.IsArray);
        if (!isOwn || depth == 0) throw new NoOtherValue();
        var copy = typeof(object).GetMethod("MemberwiseClone", Own).Invoke(value, null);
        foreach (var field in Fields(type)) field.SetValue(copy, Changed(field.GetValue(value), ref variant, depth - 1));
        return copy;
    }

    /// <summary>Tells two values apart, where Equals may lie.</summary>
    static string Shown(object value, int depth)
    {
        if (value is null || value is System.IConvertible || depth == 0) return (value as System.IConvertible)?.ToString();
        var parts = new System.Collections.Generic.List<string>();
        foreach (var item in value as System.Array ?? new object[0]) parts.Add(Shown(item, depth - 1));
        foreach (var field in Fields(value.GetType())) parts.Add(Shown(field.GetValue(value), depth - 1));
        return string.Join(",", parts);
    }

    static System.Collections.Generic.IEnumerable<System.Reflection.FieldInfo> Fields(System.Type type)
    {
        for (; type != null; type = type.BaseType)
        {
            foreach (var field in type.GetFields(Own)) yield return field;
        }
    }

    const System.Reflection.BindingFlags Own = System.Reflection.BindingFlags.DeclaredOnly
        | System.Reflection.BindingFlags.Instance | System.Reflection.BindingFlags.Public | System.Reflection.BindingFlags.NonPublic;

    sealed class NoOtherValue : System.Exception
    {
        public override string Message => "no other value of its type could be made";
    }
}
