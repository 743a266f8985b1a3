:- module(planlog_verdict_messages, [worded_faults/2]).
:- encoding(utf8).

/** <module> The words for what a verdict can find wrong

Loaded only when there is something to say.
*/

%!  worded_faults(+Faults:list(pair), -Worded:list) is det.
%
%   A fault(Class, Kind, Step, Message, Hint) for each Step-Fault.

worded_faults([], []).
worded_faults([Step-Fault|Faults], [fault(Class, Kind, Step, Message, Hint)|Worded]) :-
    once(words(Fault, Class, Kind, Format-Arguments, Hint)),
    format(string(Message), Format, Arguments),
    worded_faults(Faults, Worded).

words(capability_denied(Name), denied, capability_denied,
      "The capability tool(~w) is not granted."-[Name],
      "Do without this op, or have the host grant it (--caps). No release can.").
words(capability_widen(Name), denied, capability_widen,
      "The step hands on tool(~w), which the plan itself was not granted."-[Name],
      "A child can have fewer capabilities than its parent, never more.").
words(outside_workspace(Path), denied, outside_workspace,
      "The path leads to ~w, which is outside the workspace."-[Shown],
      "Name a path inside it. Links are followed, and no release overrides this.") :-
    % Without a workspace, a path that climbs out is marked by a slash before it.
    ( string_concat("/..", Rest, Path) -> string_concat("..", Rest, Shown) ; Shown = Path ).
words(protected_path(_, workspace), denied, protected_path,
      "The workspace itself is protected."-[],
      "Name the files or folders in it.").
words(protected_path(Path, drafted), denied, protected_path,
      "write(~w) overlaps the workspace, which nothing in a draft may change."-[Path],
      "Leave the option out: a command can write the whole draft without it.").
words(hosts_unconfined(Target), invalid, unsupported,
      "Only the sandbox can keep a command to a list of hosts, and this one would run without it: ~w"-[Target],
      "Run it without --unconfined, or write a plain `network`.").
words(not_in_draft(What), invalid, unsupported,
      "~w would reach past the draft, so it cannot run in one."-[What],
      "Put it after the landing: planlog land NAME --then FILE.").
words(protected_path(Path, What), denied, protected_path,
      "~w is protected: it is, holds or lies in ~w."-[Path, Thing], Hint) :-
    protected(What, Thing, Hint).
words(unknown_expert(Name/Arity, Expert), invalid, unknown_expert,
      "The ~w expert needs a model for this ~w/~w step, and none is named."-[Expert, Name, Arity],
      "Name one with --model NAME --model-url URL, or give the Workspace an expert of your own.").
words(too_many_steps(Steps, Most), invalid, budget_exceeded,
      "There are ~D steps, and the budget allows ~D."-[Steps, Most],
      "Shorten the plan, or start a run with a higher --max-steps.").
words(too_deep(Most), invalid, limit_exceeded,
      "Delegation goes no deeper than ~d generations of children."-[Most],
      "Have this plan do the work itself.").

protected(git, "git's own folder", "Change a repository with git: run([git, ...]) or sync_remote.").
protected(home, "planlog's home", "The ledger, keys and undo data are closed to plans.").
protected(hide, Thing, Hint) :- protected(hidden, Thing, Hint).
protected(hidden, "a path that the policy hides", "Do without it. No release overrides a policy's hide/1.").
protected(policy, "the policy in force", "A plan cannot change the rules that it runs under.").
