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
                catch (System.Exception thrown)
                {
                    // xUnit wraps what an Equals throws in a failure of its own.
                    var error = thrown.GetBaseException();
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

    /// <summary>What the test libraries throw. The code's own assertions, as `Debug.Assert`, reject nothing.</summary>
    const string Rejections = @"^Xunit\.Sdk\.XunitException$"
        + @"|^(NUnit|TUnit|Shouldly|FluentAssertions|AwesomeAssertions|Microsoft\.VisualStudio\.TestTools)\..*Assert";

    static bool IsRejection(System.Type error) =>
        error != null && (Matches(error, Rejections) || IsRejection(error.BaseType));

    static bool Matches(System.Type type, string pattern) => System.Text.RegularExpressions.Regex.IsMatch(type.FullName, pattern);

    /// <summary>A constructor may refuse wrong arguments, or clamp them. Then the fields are changed instead.</summary>
    public static T Other<T>(T right, System.Func<T> constructRight, System.Func<T> constructWrong, int variant)
    {
        try
        {
            // In this order, a clock that moved before the wrong value also shows in the second right one.
            var wrong = constructWrong();
            if (Differs(wrong, right, constructRight(), Depth)) return wrong;
        }
        catch (System.Exception)
        {
        }
        var changed = Changed(right, typeof(T), ref variant, Depth);
        return Differs(changed, right, right, Depth) ? (T)changed : throw new NoOtherValue();
    }

    /// <summary>A copy with every field changed, since an honest Equals may ignore some.</summary>
    static object Changed(object value, System.Type declared, ref int variant, int depth)
    {
        if (value is null) return Made(System.Nullable.GetUnderlyingType(declared) ?? declared, ref variant, depth);
        var (type, isNear) = (value.GetType(), variant++ % 2 == 0);
        // It moves every part of a date and of a time.
        var shift = new System.TimeSpan(400, 1, 1, 1, 1);
        if (value is bool truth) return !truth;
        if (value is char letter) return (char)(letter ^ (isNear ? 1 : 2));
        if (value is string text) return isNear ? text + "q" : "q" + text;
        if (value is System.Guid) return System.Guid.NewGuid();
        if (value is System.DateTime time) return time.Year < 5000 ? time + shift : time - shift;
        if (value is System.DateTimeOffset moment) return moment.Year < 5000 ? moment + shift : moment - shift;
        if (value is System.TimeSpan span) return span < shift ? span + shift : span - shift;
        if (value is System.Enum) return System.Enum.ToObject(type, System.Convert.ToInt64(value) ^ 1);
        if (type == typeof(object)) return new object();
        if (System.Type.GetTypeCode(type) >= System.TypeCode.SByte && System.Type.GetTypeCode(type) <= System.TypeCode.Decimal)
        {
            try
            {
                var number = System.Convert.ToDecimal(value);
                return System.Convert.ChangeType(isNear ? number + 1 : number / 2 + 37, type);
            }
            catch (System.OverflowException)
            {
                return System.Convert.ChangeType(1, type);
            }
        }
        if (depth == 0) throw new NoOtherValue();
        if (!HasFreeFields(type)) return Collection(value as System.Collections.IEnumerable, type, ref variant, depth);
        var copy = typeof(object).GetMethod("MemberwiseClone", Own).Invoke(value, null);
        foreach (var field in Fields(type))
        {
            field.SetValue(copy, Changed(field.GetValue(value), field.FieldType, ref variant, depth - 1));
        }
        return copy;
    }

    /// <summary>A value in place of null. Null cannot stay, since an honest Equals may look at nothing else.</summary>
    static object Made(System.Type type, ref int variant, int depth)
    {
        if (type.IsAssignableFrom(typeof(string))) return "q";
        if (type.IsValueType) return Changed(System.Activator.CreateInstance(type), type, ref variant, depth);
        // Who listens to an event is no part of a value.
        if (typeof(System.Delegate).IsAssignableFrom(type)) return null;
        if (!HasFreeFields(type) || type.IsAbstract) return Collection(new object[0], type, ref variant, depth);
        var blank = System.Runtime.Serialization.FormatterServices.GetUninitializedObject(type);
        System.GC.SuppressFinalize(blank);
        try
        {
            return Changed(blank, type, ref variant, depth);
        }
        catch (NoOtherValue)
        {
            return blank;
        }
    }

    /// <summary>An array, or a collection that can be made from one, with every item changed.</summary>
    static object Collection(System.Collections.IEnumerable old, System.Type type, ref int variant, int depth)
    {
        var sequence = type.Name == "IEnumerable`1" ? type : type.GetInterface("IEnumerable`1");
        if (old is null || sequence is null || depth == 0) throw new NoOtherValue();
        var (itemType, items) = (sequence.GetGenericArguments()[0], new System.Collections.ArrayList());
        var constructor = type.GetConstructor(new[] { sequence });
        var takesArray = type.IsAssignableFrom(itemType.MakeArrayType());
        if (!takesArray && constructor is null) throw new NoOtherValue();
        object last = null;
        foreach (var item in old) items.Add(last = Changed(item, itemType, ref variant, depth - 1));
        // Another length would be rejected whatever the Equals of the items says.
        if (items.Count == 0 || System.Type.GetTypeCode(itemType) != System.TypeCode.Object)
        {
            items.Add(Changed(last, itemType, ref variant, depth - 1));
        }
        return takesArray ? items.ToArray(itemType) : constructor.Invoke(new object[] { items.ToArray(itemType) });
    }

    /// <summary>The fields of most of the platform's own types have to agree with each other.</summary>
    static bool HasFreeFields(System.Type type) =>
        !type.IsArray && !Matches(type, @"^System\.(?!(Value)?Tuple`|(Date|Time)Only$|[\w.]+\.(KeyValuePair|ImmutableArray)`)");

    /// <summary>Whether a value differs from two others where those agree. Equals is not asked, since it may lie.</summary>
    static bool Differs(object value, object right, object again, int depth)
    {
        if (value is null || right is null || again is null || right is System.IConvertible || right is System.Guid)
        {
            return Shown(right) == Shown(again) && Shown(value) != Shown(right);
        }
        if (right.GetType() != again.GetType()) return false;
        if (value.GetType() != right.GetType()) return true;
        if (depth == 0) return false;
        var (parts, rights, agains) = (Parts(value), Parts(right), Parts(again));
        if (rights.Count != agains.Count) return false;
        if (parts.Count != rights.Count) return true;
        for (var at = 0; at < parts.Count; at++)
        {
            if (Differs(parts[at], rights[at], agains[at], depth - 1)) return true;
        }
        return false;
    }

    /// <summary>A Guid counts as a whole, since a part of two random ones may agree.</summary>
    static string Shown(object value) =>
        value is System.IConvertible || value is System.Guid ? value.ToString() : value?.GetType().FullName;

    static System.Collections.ArrayList Parts(object value)
    {
        var parts = new System.Collections.ArrayList();
        foreach (var item in value as System.Array ?? new object[0]) parts.Add(item);
        foreach (var field in Fields(value.GetType())) parts.Add(field.GetValue(value));
        return parts;
    }

    static System.Collections.Generic.IEnumerable<System.Reflection.FieldInfo> Fields(System.Type type)
    {
        for (; type != null; type = type.BaseType)
        {
            foreach (var field in type.GetFields(Own)) yield return field;
        }
    }

    const int Depth = 4;

    const System.Reflection.BindingFlags Own = System.Reflection.BindingFlags.DeclaredOnly
        | System.Reflection.BindingFlags.Instance | System.Reflection.BindingFlags.Public | System.Reflection.BindingFlags.NonPublic;

    sealed class NoOtherValue : System.Exception
    {
        public override string Message => "no other value of its type could be made";
    }
}
