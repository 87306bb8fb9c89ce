using System.Reflection;
using System.Reflection.Metadata;
using System.Text;
using System.Xml.Linq;
using Microsoft.CodeAnalysis.Runtime;

namespace StandIn;

/// <summary>Joins the flags to the table of statements that the compiler left in each assembly.</summary>
public static class Cobertura
{
    public static void Write(string report, string binaries)
    {
        var assemblies = Directory.GetFiles(binaries, "*.pdb").Select(symbols => Assembly.LoadFrom(Path.ChangeExtension(symbols, "dll")));
        var classes =
            from statement in assemblies.SelectMany(Statements)
            group statement by statement.File into file
            let lines = file.GroupBy(it => it.Line, (number, all) =>
                new XElement("line", new XAttribute("number", number), new XAttribute("hits", all.Count(it => it.Ran))))
            select new XElement("class", new XAttribute("filename", file.Key.TrimStart('/')), new XElement("lines", lines));
        Directory.CreateDirectory(Path.GetDirectoryName(report)!);
        var packages = new XElement("packages", new XElement("package", new XElement("classes", classes)));
        new XElement("coverage", new XElement("sources", new XElement("source", "/")), packages).Save(report);
    }

    static unsafe List<(string File, int Line, bool Ran)> Statements(Assembly assembly)
    {
        var statements = new List<(string, int, bool)>();
        using var resource = assembly.GetManifestResourceStream("<DynamicAnalysisData>");
        if (resource is null) return statements;
        var bytes = new BinaryReader(resource).ReadBytes((int)resource.Length);
        fixed (byte* start = bytes)
        {
            var table = new BlobReader(start, bytes.Length) { Offset = 6 };
            var (documents, methods, guidBytes, blobBytes) = (table.ReadInt32(), table.ReadInt32(), table.ReadInt32(), table.ReadInt32());
            if (blobBytes > ushort.MaxValue) throw new NotSupportedException("The stand-in measures small assemblies only.");
            var heap = new BlobReader(start + table.Offset + 6 * documents + 2 * methods + guidBytes, blobBytes);
            var files = new List<string>();
            for (var document = 0; document < documents; document++)
            {
                files.Add(Name(heap, table.ReadUInt16()));
                table.Offset += 4;
            }
            for (var method = 1; method <= methods; method++)
            {
                var flags = Instrumentation.Flags.GetValueOrDefault((assembly.ManifestModule.ModuleVersionId, method));
                // The first span is the whole method.
                var spans = Spans(Blob(heap, table.ReadUInt16())).Index().Skip(1);
                statements.AddRange(spans.Select(span => (files[span.Item.Document - 1], span.Item.Line + 1, flags?[span.Index] ?? false)));
            }
        }
        return statements;
    }

    static unsafe BlobReader Blob(BlobReader heap, int offset)
    {
        heap.Offset = offset;
        var length = heap.ReadCompressedInteger();
        return new(heap.CurrentPointer, length);
    }

    static string Name(BlobReader heap, int offset)
    {
        var (blob, parts) = (Blob(heap, offset), new List<string>());
        var separator = (char)blob.ReadByte();
        while (blob.RemainingBytes > 0)
        {
            var part = Blob(heap, blob.ReadCompressedInteger());
            parts.Add(Encoding.UTF8.GetString(part.ReadBytes(part.Length)));
        }
        return string.Join(separator, parts);
    }

    /// <summary>They are stored as differences, like the sequence points of a portable PDB.</summary>
    static List<(int Document, int Line)> Spans(BlobReader blob)
    {
        var spans = new List<(int Document, int Line)>();
        var document = blob.Length > 0 ? blob.ReadCompressedInteger() : 0;
        while (blob.RemainingBytes > 0)
        {
            var height = blob.ReadCompressedInteger();
            var width = height == 0 ? blob.ReadCompressedInteger() : blob.ReadCompressedSignedInteger();
            if (height == 0 && width == 0)
            {
                document = blob.ReadCompressedInteger();
                continue;
            }
            spans.Add((document, spans.Count == 0 ? blob.ReadCompressedInteger() : spans[^1].Line + blob.ReadCompressedSignedInteger()));
            _ = blob.ReadCompressedInteger();
        }
        return spans;
    }
}
