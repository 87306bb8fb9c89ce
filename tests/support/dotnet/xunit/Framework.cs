using System.Collections;
using StandIn;

namespace Xunit;

[AttributeUsage(AttributeTargets.Method)]
public class FactAttribute : Attribute, ITestMark
{
    public string? Skip { get; set; }
    public string? DisplayName { get; set; }
}

public sealed class TheoryAttribute : FactAttribute;

[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public sealed class InlineDataAttribute(params object?[]? values) : Attribute, IRow
{
    public object?[] Values => values ?? [null];
}

[AttributeUsage(AttributeTargets.Class)]
public sealed class CollectionAttribute(string name) : Attribute
{
    public string Name => name;
}

[AttributeUsage(AttributeTargets.Class)]
public sealed class CollectionDefinitionAttribute(string name) : Attribute
{
    public string Name => name;
}

public interface IClassFixture<TFixture>;

public interface ICollectionFixture<TFixture>;

public sealed class XunitException(string message) : Exception(message);

public static class Assert
{
    public static void Equal<T>(T expected, T actual) => Demand(Same(expected, actual), "Equal", "Values differ", expected, actual);

    public static void Equal<T>(IEnumerable<T> expected, IEnumerable<T> actual) => Equal<object>(expected, actual);

    public static void NotEqual<T>(T expected, T actual) => Demand(!Same(expected, actual), "NotEqual", "Values are equal", expected, actual);

    public static void True(bool condition) => Demand(condition, "True", "Not true", true, condition);

    public static void False(bool condition) => Demand(!condition, "False", "Not false", false, condition);

    public static void Null(object? value) => Demand(value is null, "Null", "Value is not null", null, value);

    public static void NotNull(object? value) => Demand(value is not null, "NotNull", "Value is null", "a value", value);

    public static void Empty(IEnumerable items) => Demand(!items.Cast<object>().Any(), "Empty", "Collection was not empty", "nothing", items);

    public static void Contains(string part, string? text) => Demand(text?.Contains(part) ?? false, "Contains", "Sub-string not found", part, text);

    public static T Throws<T>(Func<object?> act) where T : Exception => Throws<T>(() => { act(); });

    public static T Throws<T>(Action act) where T : Exception
    {
        Exception? thrown = null;
        try { act(); }
        catch (Exception any) { thrown = any; }
        Demand(thrown?.GetType() == typeof(T), "Throws", "Exception type was not an exact match", typeof(T), thrown?.GetType());
        return (T)thrown!;
    }

    static bool Same(object? expected, object? actual) =>
        expected is IEnumerable left && actual is IEnumerable right ? left.Cast<object>().SequenceEqual(right.Cast<object>()) : Equals(expected, actual);

    static void Demand(bool holds, string name, string why, object? expected, object? actual)
    {
        if (!holds) throw new XunitException($"Assert.{name}() Failure: {why}\nExpected: {Test.Show(expected)}\nActual:   {Test.Show(actual)}");
    }
}
