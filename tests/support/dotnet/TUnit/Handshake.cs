using System.IO.Pipes;
using System.Text;

namespace StandIn;

/// <summary>The greeting without which <c>dotnet test</c> takes an application for broken.</summary>
static class Handshake
{
    const int MessageKind = 9;

    public static NamedPipeClientStream With(string name)
    {
        // By position: process, architecture, framework, system, protocol, role, module, execution, instance.
        string[] facts = [$"{Environment.ProcessId}", "X64", ".NET 10.0", "Linux", "1.0.0", "TestHost", Environment.ProcessPath!, "1", "1"];
        var message = new MemoryStream();
        var writer = new BinaryWriter(message);
        writer.Write(MessageKind);
        writer.Write((ushort)facts.Length);
        foreach (var (key, fact) in facts.Select(Encoding.UTF8.GetBytes).Index())
        {
            writer.Write((byte)key);
            writer.Write(fact.Length);
            writer.Write(fact);
        }
        var pipe = new NamedPipeClientStream(name);
        pipe.Connect();
        pipe.Write([.. BitConverter.GetBytes((int)message.Length), .. message.ToArray()]);
        var reply = new BinaryReader(pipe);
        reply.ReadBytes(reply.ReadInt32());
        return pipe;
    }
}
