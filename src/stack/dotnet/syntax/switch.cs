/// <summary>Tells switched code which variant to run.</summary>
static class ProvegreenSwitchFileNumber
{
    // A host that keeps the tests on standby changes the variant between their runs.
    static readonly global::System.Func<int, int> Host =
        global::System.AppDomain.CurrentDomain.GetData("Provegreen.Variant") as global::System.Func<int, int>;
    static readonly int[] Position = global::System.Array.ConvertAll(
        global::System.IO.File.ReadAllText("POSITION_FILE").Split(' '), int.Parse);
    static readonly global::System.Collections.Concurrent.ConcurrentDictionary<int, bool> Seen =
        new global::System.Collections.Concurrent.ConcurrentDictionary<int, bool>();

    public static int Variant(int site)
    {
        if (Host != null) return Host(site);
        if (site == Position[0]) return Position[1];
        // .NET cannot append to a file that others append to, so a site gets a folder.
        if (Position[2] > 0 && Seen.TryAdd(site, true))
        {
            global::System.IO.Directory.CreateDirectory("REACH_FILE" + ".sites/" + site);
        }
        return 0;
    }
}
