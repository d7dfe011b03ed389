// What git holds: branches, commits, trees and files.
import { read, write } from "../access.mjs";
import { Refusal, created, found, page, plain, wantsDiff } from "../answers.mjs";
import { setBranch } from "../changes.mjs";
import { commitOf, gitIdentity } from "../state.mjs";

function branchView([name, sha]) {
  return { name, commit: { sha }, protected: false };
}

function referenceView([name, sha]) {
  return { ref: `refs/heads/${name}`, object: { type: "commit", sha } };
}

function branchNamed(repo, reference) {
  const name = reference.replace(/^heads\//, "");
  return [name, found(repo.branches.get(name))];
}

function getBranch({ repo, views, parameters }) {
  const [name, sha] = branchNamed(repo, parameters.branch);
  return { name, commit: views.commit(sha) };
}

function matchingReferences({ repo, parameters }) {
  const branches = [...repo.branches].filter(([name]) => `heads/${name}`.startsWith(parameters.ref));
  return branches.sort().map(referenceView);
}

function branchesWithHead({ repo, parameters }) {
  return [...repo.branches].filter(([, sha]) => sha === parameters.commit_sha).map(branchView);
}

function createReference(call) {
  const { repo, body } = call;
  const name = body.ref.replace(/^refs\/heads\//, "");
  if (repo.branches.has(name)) throw new Refusal(422, "Reference already exists");
  if (!repo.git.commit(body.sha)) throw new Refusal(422, "Object does not exist");
  if (name === body.ref || repo.git.run(["check-ref-format", body.ref]) === null) {
    throw new Refusal(422, `${body.ref} is not a valid ref name.`);
  }
  setBranch(call, name, body.sha);
  return created(referenceView([name, body.sha]));
}

function updateReference(call) {
  const { repo, body, parameters } = call;
  const name = parameters.ref.replace(/^heads\//, "");
  if (!repo.branches.has(name)) throw new Refusal(422, "Reference does not exist");
  if (!body.force && !repo.git.isAncestor(repo.branches.get(name), body.sha)) {
    throw new Refusal(422, "Update is not a fast forward");
  }
  setBranch(call, name, body.sha);
  return referenceView([name, body.sha]);
}

function createBlob({ repo, body }) {
  return created({ sha: repo.git.writeBlob(Buffer.from(body.content, body.encoding ?? "utf-8")) });
}

function getBlob({ repo, parameters }) {
  const sha = parameters.file_sha;
  const bytes = found(repo.git.bytes(["cat-file", "blob", sha]));
  const lines = bytes.toString("base64").replace(/.{1,60}/g, "$&\n");
  return { sha, size: bytes.length, encoding: "base64", content: lines };
}

function createTree({ repo: { git }, body }) {
  const entries = body.tree.map((entry) => ("content" in entry ? { ...entry, sha: git.writeBlob(entry.content) } : entry));
  const isMissing = ({ path }) => git.run(["cat-file", "-e", `${body.base_tree}:${path}`]) === null;
  if (entries.filter((entry) => entry.sha === null).some(isMissing)) throw new Refusal(422, "GitRPC::BadObjectState");
  const sha = git.writeTree(body.base_tree, entries);
  if (!sha) throw new Refusal(422, "Invalid tree info");
  return created({ sha, truncated: false, tree: git.entries(sha) });
}

function getTree({ repo, parameters, query }) {
  const sha = commitOf(repo, parameters.tree_sha)?.tree.sha ?? parameters.tree_sha;
  return { sha, truncated: false, tree: found(repo.git.entries(sha, query.recursive ? ["-r", "-t"] : [])) };
}

function createCommit({ repo, login, body }) {
  const sha = repo.git.writeCommit({ author: gitIdentity(login), ...body });
  if (!sha) throw new Refusal(422, "Tree SHA does not exist");
  return created(repo.git.commit(sha));
}

function getCommit({ repo, views, parameters }) {
  const commit = commitOf(repo, parameters.ref);
  if (!commit) throw new Refusal(422, `No commit found for SHA: ${parameters.ref}`);
  return views.commit(commit.sha);
}

function listCommits(call) {
  const { sha } = found(commitOf(call.repo, call.query.sha ?? "main"));
  return page(call, call.repo.git.lines(["rev-list", sha]), (commit) => call.views.commit(commit));
}

function compare(call) {
  const { repo, views, parameters } = call;
  const [base, head] = parameters.basehead.split("...").map((side) => found(commitOf(repo, side)).sha);
  if (wantsDiff(call)) return plain(repo.git.diff(base, head));
  const ahead = repo.git.commitsBetween(base, head);
  const behind = repo.git.commitsBetween(head, base);
  const ifNotBehind = ahead.length > 0 ? "ahead" : "identical";
  const ifBehind = ahead.length > 0 ? "diverged" : "behind";
  return {
    status: behind.length > 0 ? ifBehind : ifNotBehind,
    ahead_by: ahead.length,
    behind_by: behind.length,
    total_commits: ahead.length,
    base_commit: views.commit(base),
    merge_base_commit: views.commit(repo.git.run(["merge-base", base, head])),
    commits: ahead.map((sha) => views.commit(sha)),
    files: repo.git.changedFiles(base, head),
  };
}

function getContents({ repo, parameters, query }) {
  const { sha } = found(commitOf(repo, query.ref ?? "main"));
  const view = ({ path, mode, sha, size = 0 }) => {
    const type = { "040000": "dir", 120000: "symlink", 160000: "submodule" }[mode] ?? "file";
    return { type, path, sha, size, name: path.split("/").at(-1) };
  };
  const all = repo.git.entries(sha, ["-r", "-t"]).map(view);
  const entry = parameters.path === "" ? { type: "dir" } : found(all.find(({ path }) => path === parameters.path));
  if (entry.type === "dir") return all.filter(({ path }) => path.split("/").slice(0, -1).join("/") === parameters.path);
  const content = repo.git.bytes(["cat-file", "blob", entry.sha]);
  if (entry.type === "symlink") return { ...entry, target: content.toString() };
  return { ...entry, encoding: "base64", content: content.toString("base64") };
}

export default [
  ["GET ~/branches", read("contents"), (call) => page(call, [...call.repo.branches].sort(), branchView)],
  ["GET ~/branches/{branch}", read("contents"), getBranch],
  ["GET ~/git/ref/{ref}", read("contents"), ({ repo, parameters }) => referenceView(branchNamed(repo, parameters.ref))],
  ["GET ~/git/matching-refs/{ref}", read("contents"), matchingReferences],
  ["POST ~/git/refs", write("contents"), createReference],
  ["PATCH ~/git/refs/{ref}", write("contents"), updateReference],
  ["POST ~/git/blobs", write("contents"), createBlob],
  ["GET ~/git/blobs/{file_sha}", read("contents"), getBlob],
  ["POST ~/git/trees", write("contents"), createTree],
  ["GET ~/git/trees/{tree_sha}", read("contents"), getTree],
  ["POST ~/git/commits", write("contents"), createCommit],
  ["GET ~/git/commits/{commit_sha}", read("contents"), ({ repo, parameters }) => found(repo.git.commit(parameters.commit_sha))],
  ["GET ~/commits", read("contents"), listCommits],
  ["GET ~/commits/{ref}", read("contents"), getCommit],
  ["GET ~/commits/{commit_sha}/branches-where-head", read("contents"), branchesWithHead],
  ["GET ~/compare/{basehead}", read("contents"), compare],
  ["GET ~/contents/{path}", read("contents"), getContents],
];
