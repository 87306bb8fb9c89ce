using System.Diagnostics;
using Microsoft.AspNetCore.Hosting.Server;
using Microsoft.AspNetCore.Hosting.Server.Features;
using Microsoft.AspNetCore.Http.Features;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;

namespace Microsoft.AspNetCore.Mvc.Testing;

/// <summary>Starts the real application on a free loopback port.</summary>
public class WebApplicationFactory<TEntryPoint> : IDisposable
{
    readonly Lazy<IHost> host = new(Start);

    public IServiceProvider Services => host.Value.Services;

    public HttpClient CreateClient()
    {
        var server = Services.GetRequiredService<IServer>().Features.GetRequiredFeature<IServerAddressesFeature>();
        return new(new HttpClientHandler { UseProxy = false }) { BaseAddress = new(server.Addresses.First()) };
    }

    public void Dispose()
    {
        if (host.IsValueCreated) host.Value.Services.GetRequiredService<IHostApplicationLifetime>().StopApplication();
        GC.SuppressFinalize(this);
    }

    static IHost Start()
    {
        var started = new TaskCompletionSource<IHost>();
        using var hosting = DiagnosticListener.AllListeners.Subscribe(new Observer<DiagnosticListener>(listener =>
        {
            if (listener.Name != "Microsoft.Extensions.Hosting") return;
            listener.Subscribe(new Observer<KeyValuePair<string, object?>>(news =>
            {
                if (news.Value is not IHost built) return;
                var lifetime = built.Services.GetRequiredService<IHostApplicationLifetime>();
                lifetime.ApplicationStarted.Register(() => started.TrySetResult(built));
            }));
        }));
        var application = typeof(TEntryPoint).Assembly;
        string[] arguments = ["--urls=http://127.0.0.1:0", $"--applicationName={application.GetName().Name}"];
        var running = Task.Factory.StartNew(() => application.EntryPoint!.Invoke(null, [arguments]), TaskCreationOptions.LongRunning);
        running.ContinueWith(ended => started.TrySetException(new InvalidOperationException("The application ended.", ended.Exception)));
        return started.Task.GetAwaiter().GetResult();
    }

    sealed class Observer<T>(Action<T> next) : IObserver<T>
    {
        public void OnNext(T value) => next(value);
        public void OnError(Exception error) { }
        public void OnCompleted() { }
    }
}
