using StandIn;

namespace TUnit.Core;

[AttributeUsage(AttributeTargets.Method)]
public sealed class TestAttribute : Attribute, ITestMark;

[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public sealed class ArgumentsAttribute(params object?[]? values) : Attribute, IRow
{
    public object?[] Values => values ?? [null];
}

public sealed class AssertionException(string message) : Exception(message);

public static class Assert
{
    public static Subject<T> That<T>(T value) => new(value);

    public static Subject<Action> That(Action act) => new(act);
}

public sealed class Subject<T>(T value)
{
    public Task IsEqualTo(T expected) => Demand(Equals(value, expected), $"to be equal to {Test.Show(expected)}", value);

    public Task IsTrue() => Demand(value is true, "to be true", value);

    public Task IsFalse() => Demand(value is false, "to be false", value);

    public Task IsNull() => Demand(value is null, "to be null", value);

    public Task Throws<TException>() where TException : Exception
    {
        Exception? thrown = null;
        try { (value as Action)?.Invoke(); }
        catch (Exception any) { thrown = any; }
        return Demand(thrown is TException, $"to throw {typeof(TException).Name}", thrown?.GetType());
    }

    static Task Demand(bool holds, string expectation, object? found) =>
        holds ? Task.CompletedTask : Task.FromException(new AssertionException($"Expected {expectation}\nbut received {Test.Show(found)}"));
}
