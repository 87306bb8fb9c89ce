// Finds the fingerprints that a reviewer has approved. Only this step is given the token.
import { LABEL, annotate, change, fail, setOutput, variable } from "./github.mjs";

/** @typedef {import("./github.mjs").Account} Account */

const PAGE = 100;
const { number, pull: given } = change();
/** @type {import("./github.mjs").PullRequest} */
const pull = given ?? (await get(`pulls/${number}`));

/** @param {string} path @returns {Promise<any>} */
async function get(path) {
  const address = `${variable("GITHUB_API_URL")}/repos/${variable("GITHUB_REPOSITORY")}/${path}`;
  const headers = { authorization: `Bearer ${variable("TOKEN")}`, accept: "application/vnd.github+json" };
  try {
    const response = await fetch(address, { headers });
    if (!response.ok) throw new Error(`GitHub answered ${response.status}`);
    return await response.json();
  } catch (cause) {
    return fail(`Cannot read the pull request's labels (${cause}). The job needs \`issues: read\` and \`pull-requests: read\`.`);
  }
}

/**
 * The labels that are on the pull request now, and who added each. The event that started the
 * job would not do: it names nobody, and it is out of date when the job is run again.
 */
async function labels() {
  /** @type {Map<string, Account | null>} */
  const added = new Map();
  for (let page = 1; ; page += 1) {
    /** @type {{event: string, actor: Account | null, label: {name: string}}[]} */
    const events = await get(`issues/${number}/events?per_page=${PAGE}&page=${page}`);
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
  const added = await labels();
  const approved = claims.filter((name) => mayApprove(added.get(name)));
  for (const name of claims.filter((it) => !approved.includes(it))) {
    annotate("warning", `${name} does not count: a person other than the author has to add it.`, { title: "provegreen" });
  }
  setOutput("fingerprints", approved.map((name) => name.slice(LABEL.length)).join(" "));
}
