:- module(planlog_drafts, [in_draft/2, draft_fault/2, issuing_rule/4, may_leave_draft/1]).
:- encoding(utf8).

/** <module> The rule that issues a draft's releases

Nobody reviews what happens in a draft, so the rule issues a release for exactly the effects that cannot reach out of it.
Any other effect needs a release that was made for this draft. A draft is a workspace of its own in the ledger, so the
releases of the workspace that it was made from are never among the stored ones.
*/

:- use_module(library(lists), [member/2]).
:- autoload(library(listing), [portray_clause/3]).
:- use_module('../ops', [op_target/2]).
:- use_module(paths, [within/2]).
:- use_module(target_words).

%!  in_draft(+Effect, -Ruled) is det.
%
%   The effect as spec.pl is to see it: issued by this rule or by none, whatever a policy says.

in_draft(effect(Name, Target, Seen), effect(Name, Target, Ruled)) :-
    (   stays_inside(Name, Target) -> put_dict(issuer, Seen, draft, Ruled)
    ;   del_dict(issuer, Seen, _, Ruled) -> true
    ;   Ruled = Seen
    ).

stays_inside(Effect, _Target) :-
    memberchk(Effect, ["edit", "create", "delete", "index"]).
stays_inside("run", Target) :-
    string(Target),
    target_words(Target, Options, _),
    forall(member(Option, Options), ( option_parts(Option, Name, _), memberchk(Name, ["cwd", "env"]) )).

%!  may_leave_draft(?Op:atom) is nondet.
%
%   The review of such an effect shows the draft's changes too, since what it does depends on them.

may_leave_draft(Op) :-
    op_target(Op, _),
    atom_string(Op, Effect),
    \+ stays_inside(Effect, unknown).

%!  issuing_rule(+Effect:string, +Target:string, -Line:integer, -Text:string) is semidet.
%
%   The clause of stays_inside/2 that issues the pair's release.

issuing_rule(Name, Target, Line, Text) :-
    clause(stays_inside(Name, Target), Body, Clause),
    call(Body),
    !,
    clause_property(Clause, file(File)),
    clause_property(Clause, line_count(Line)),
    setup_call_cleanup(open(File, read, In, [encoding(utf8)]), written_at(In, Line, Text), close(In)).

written_at(In, Line, Text) :-
    repeat,
    read_term(In, Term, [variable_names(Names), term_position(Position)]),
    ( Term == end_of_file ; stream_position_data(line_count, Position, Line) ),
    !,
    with_output_to(string(Text), portray_clause(current_output, Term, [variable_names(Names)])).

%!  draft_fault(+Case:dict, -Fault:pair) is nondet.
%
%   What no release makes possible in a draft, as Step-Fault.

draft_fault(Case, Step-not_in_draft(What)) :-
    member(plan(_, _, Uses), Case.plans),
    (   member(Step-op("sync_remote"), Uses), What = "sync_remote"
    ;   Case.unconfined == true, member(Step-op("run"), Uses), What = "An unconfined command"
    ).
draft_fault(Case, Step-protected_path(Path, drafted)) :-
    memberchk(drafted(Workspace), Case.guard),
    member(open(Step, Path), Case.paths),
    once(( Path == "/" ; within(Path, ".") ; within(Path, Workspace) ; within(Workspace, Path) )).
