/** Tells switched code which variant to run. */
final class ProvegreenSwitchFileNumber {
    private static final int[] POSITION = position();
    private static final java.util.Set<java.lang.Integer> SEEN =
            java.util.concurrent.ConcurrentHashMap.newKeySet();

    private ProvegreenSwitchFileNumber() {}

    private static int[] position() {
        try (java.util.Scanner numbers = new java.util.Scanner(new java.io.File("POSITION_FILE"))) {
            return new int[] {numbers.nextInt(), numbers.nextInt(), numbers.nextInt()};
        } catch (java.io.IOException cause) {
            throw new java.io.UncheckedIOException(cause);
        }
    }

    static int variant(int site) {
        if (site == POSITION[0]) {
            return POSITION[1];
        }
        if (POSITION[2] > 0 && SEEN.add(site)) {
            try (java.io.Writer reach = new java.io.FileWriter("REACH_FILE", true)) {
                reach.write(site + "\n");
            } catch (java.io.IOException cause) {
                throw new java.io.UncheckedIOException(cause);
            }
        }
        return 0;
    }
}
