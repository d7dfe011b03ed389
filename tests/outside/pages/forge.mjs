// The mock of GitHub, in this process, with a maintainer `ada`, a stranger `mallory` and the connection's `bot`.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { settle } from "../github/controls.mjs";
import { serve } from "../github/server.mjs";
import { GitHub } from "../github/state.mjs";
import { listen } from "./listen.mjs";

const LABELS = ["bug", "question", "agent"];

export class Forge {
  #folder = mkdtempSync(join(tmpdir(), "github-mock-"));
  #github = new GitHub(this.#folder, join(this.#folder, "violations"));
  #tokens = new Map();
  #listener;

  static async start() {
    const forge = new Forge();
    writeFileSync(forge.#github.violationsFile, "");
    forge.#listener = await listen((request, response) => serve(forge.#github, request, response));
    forge.#github.url = forge.url;
    return forge;
  }

  get url() {
    return this.#listener.url;
  }

  /** An account is made when its login is first used. */
  tokenOf(login) {
    if (!this.#tokens.has(login)) this.#tokens.set(login, this.#github.addUser(login));
    return this.#tokens.get(login);
  }

  /** The body of `POST /connections`. */
  connection(name = "github") {
    return { name, kind: "github", url: this.url, token: this.tokenOf("bot") };
  }

  /** Calls GitHub's API with a line such as `GET /repos/acme/app/labels`, and waits for the webhooks that this causes. */
  async api(login, line, body) {
    const [method, path] = line.split(" ");
    const headers = { authorization: `Bearer ${this.tokenOf(login)}` };
    const response = await fetch(`${this.url}/api/v3${path}`, { method, headers, body: JSON.stringify(body) });
    const answer = await response.text();
    assert(response.ok, `${line}: ${answer}`);
    await settle(this.#github);
    return answer && JSON.parse(answer);
  }

  /** Makes a repository such as `acme/app`, with `README.md` on `main`. */
  async addRepository(repo) {
    const [owner, name] = repo.split("/");
    await this.api("ada", `POST /orgs/${owner}/repos`, { name, auto_init: true });
    this.tokenOf("bot");
    await this.permitBot(repo, "admin");
    for (const label of LABELS) await this.api("ada", `POST /repos/${repo}/labels`, { name: label, color: "00aabb" });
  }

  /** `permission` is GitHub's word, such as `pull` or `admin`. */
  permitBot(repo, permission) {
    return this.api("ada", `PUT /repos/${repo}/collaborators/bot`, { permission });
  }

  /** Commits a file on top of `main`, as `ada`, and moves no branch. Returns the commit's id. */
  async #commit(repo, path, content) {
    const head = await this.api("ada", `GET /repos/${repo}/commits/main`);
    const entry = { path, mode: "100644", type: "blob", content };
    const tree = await this.api("ada", `POST /repos/${repo}/git/trees`, { base_tree: head.commit.tree.sha, tree: [entry] });
    const commit = await this.api("ada", `POST /repos/${repo}/git/commits`, { message: `Add ${path}`, tree: tree.sha, parents: [head.sha] });
    return commit.sha;
  }

  /** Puts a file on `main`, as `ada`. */
  async commitFile(repo, path, content) {
    const sha = await this.#commit(repo, path, content);
    await this.api("ada", `PATCH /repos/${repo}/git/refs/heads/main`, { sha });
  }

  /** Opens a pull request of `ada` that adds one file, and returns it. */
  async openPull(repo, path, content) {
    const sha = await this.#commit(repo, path, content);
    await this.api("ada", `POST /repos/${repo}/git/refs`, { ref: `refs/heads/add-${sha}`, sha });
    return this.api("ada", `POST /repos/${repo}/pulls`, { title: `Add ${path}`, head: `add-${sha}`, base: "main" });
  }

  /** Returns the issue's number. */
  async openIssue(login, repo, title, body = "") {
    return (await this.api(login, `POST /repos/${repo}/issues`, { title, body })).number;
  }

  stop() {
    this.#listener.close();
    const violations = readFileSync(this.#github.violationsFile, "utf8");
    rmSync(this.#folder, { recursive: true });
    assert.equal(violations, "");
  }
}
