using System.Collections;
using System.Globalization;
using System.Reflection;

namespace StandIn;

/// <summary>Marks a method as a test.</summary>
public interface ITestMark;

/// <summary>One row of arguments for a test.</summary>
public interface IRow
{
    object?[] Values { get; }
}

/// <summary>A test method with one row of its arguments.</summary>
sealed record Test(Type Class, MethodInfo Method, object?[] Row)
{
    public string FullName => $"{Class.FullName}.{Method.Name}";

    public static IEnumerable<Test> In(Assembly assembly) =>
        from type in assembly.GetExportedTypes()
        where !type.IsAbstract
        from method in type.GetMethods()
        let marks = method.GetCustomAttributes()
        where marks.OfType<ITestMark>().Any()
        from row in marks.OfType<IRow>().Select(it => it.Values).DefaultIfEmpty([])
        select new Test(type, method, row);

    public static string Show(object? value) => value switch
    {
        null => "null",
        string text => $"\"{text}\"",
        IEnumerable items => $"[{string.Join(", ", items.Cast<object?>().Select(Show))}]",
        _ => Convert.ToString(value, CultureInfo.InvariantCulture) ?? "",
    };

    /// <summary>Does nothing unless the tests reference the coverage package.</summary>
    public static void WriteCoverage(string report, string binaries)
    {
        var collector = Path.Combine(binaries, "StandIn.Coverage.dll");
        if (File.Exists(collector)) Assembly.LoadFrom(collector).GetType("StandIn.Cobertura")!.GetMethod("Write")!.Invoke(null, [report, binaries]);
    }

    /// <summary>What the test threw, if anything. Each parameter of the constructor gets a new fixture.</summary>
    public Exception? Run()
    {
        const BindingFlags Unwrapped = BindingFlags.DoNotWrapExceptions;
        var constructor = Class.GetConstructors()[0];
        var fixtures = constructor.GetParameters().Select(it => Activator.CreateInstance(it.ParameterType)).ToArray();
        try
        {
            var instance = constructor.Invoke(Unwrapped, null, fixtures, null);
            using var disposable = instance as IDisposable;
            var arguments = Row.Zip(Method.GetParameters(), (value, parameter) =>
                parameter.ParameterType == typeof(decimal) ? Convert.ToDecimal(value, CultureInfo.InvariantCulture) : value);
            (Method.Invoke(instance, Unwrapped, null, [.. arguments], null) as Task)?.GetAwaiter().GetResult();
            return null;
        }
        catch (Exception thrown)
        {
            return thrown;
        }
        finally
        {
            foreach (var fixture in fixtures.OfType<IDisposable>()) fixture.Dispose();
        }
    }
}
