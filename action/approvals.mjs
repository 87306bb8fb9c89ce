// Finds the fingerprints that a reviewer has approved. Only this step is given the token.
import { LABEL, annotate, fail, pullRequest, setOutput, variable } from "./github.mjs";

/** @typedef {import("./github.mjs").Account} Account */

const PAGE = 100;
const pull = pullRequest();

/**
 * The labels that are on the pull request now, and who added each. The event that started the
 * job would not do: it names nobody, and it is out of date when the job is run again.
 */
async function labels() {
  /** @type {Map<string, Account | null>} */
  const added = new Map();
  const address = `${variable("GITHUB_API_URL")}/repos/${variable("GITHUB_REPOSITORY")}/issues/${pull.number}/events`;
  const headers = { authorization: `Bearer ${variable("TOKEN")}`, accept: "application/vnd.github+json" };
  for (let page = 1; ; page += 1) {
    const response = await fetch(`${address}?per_page=${PAGE}&page=${page}`, { headers });
    if (!response.ok) throw new Error(`GitHub answered ${response.status}`);
    const events = /** @type {{event: string, actor: Account | null, label: {name: string}}[]} */ (
      await response.json()
    );
    for (const { event, actor, label } of events) {
      if (event === "labeled") added.set(label.name, actor);
      if (event === "unlabeled") added.delete(label.name);
    }
    if (events.length < PAGE) return added;
  }
}

/** @param {Account | null | undefined} account */
function mayApprove(account) {
  return account?.type === "User" && (account.login !== pull.user.login || variable("SELF_APPROVAL") === "true");
}

const claims = pull.labels.map((label) => label.name).filter((name) => new RegExp(`^${LABEL}[0-9a-f]+$`).test(name));
if (claims.length > 0) {
  const added = await labels().catch((cause) =>
    fail(`Cannot tell who added the approving label (${cause}). The job needs \`issues: read\` and \`pull-requests: read\`.`),
  );
  const approved = claims.filter((name) => mayApprove(added.get(name)));
  for (const name of claims.filter((it) => !approved.includes(it))) {
    annotate("warning", `${name} does not count: a person other than the author has to add it.`, { title: "provegreen" });
  }
  setOutput("fingerprints", approved.map((name) => name.slice(LABEL.length)).join(" "));
}
