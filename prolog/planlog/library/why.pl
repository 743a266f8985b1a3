:- module(planlog_why, [check_proof/3, print_proof/1]).
:- encoding(utf8).

/** <module> The proof behind a verdict, as a term and as a tree */

:- use_module(library(apply), [maplist/3]).
:- use_module(library(assoc), [get_assoc/3, list_to_assoc/2]).
:- use_module(library(error), [must_be/2, type_error/2]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module('../authority/capabilities', [granted/2, needs_capability/2]).
:- use_module('../authority/coverage', [cover_detail/2]).
:- use_module('../ops', [op_named/2, op_route/2]).
:- use_module(checking).
:- autoload('../policy/policy', [program_proofs/5]).

most_rules(1000).

%!  check_proof(+Checked, +Options:dict, -Proof) is det.
%
%   Proof is as why/3 describes it.

check_proof(Checked, Options, proof(verdict(Status), Because)) :-
    Checked = checked(_, Steps, Checks, Faults),
    check_verdict(Checked, verdict(Status, _, _)),
    findall(Reason, fault_reason(Faults, Reason), OfFaults),
    findall(Reason, rule_reason(Options.policy, Steps, Faults, Reason), OfRules, OfFaults),
    findall(Reason, check_reason(Checks, Reason), OfChecks),
    append(OfRules, OfChecks, Reasons),
    keysort(Reasons, Sorted),
    group_pairs_by_key(Sorted, Grouped),
    list_to_assoc(Grouped, ByStep),
    maplist(step_proof(Options.caps, ByStep), Steps, OfSteps),
    findall(Proof, ( member(Id-Proof, Reasons), ( Steps == [] -> true ; Id == none ) ), Because, OfSteps).

step_proof(Grants, ByStep, Step, proof(step(Name, Op), [proof(op_route(Op, Route), [])|Because])) :-
    step{id: Id, op: Text, uses: Uses} :< Step,
    atom_string(Name, Id),
    op_named(Text, Op),
    once(op_route(Op, Route)),
    ( get_assoc(Id, ByStep, Reasons) -> true ; Reasons = [] ),
    findall(proof(Claim, []), ( member(Use, Uses), capability_claim(Use, Grants, Claim) ), Because, Reasons).

capability_claim(Use, Grants, Claim) :-
    needs_capability(Use, Text),
    atom_string(Name, Text),
    ( granted(Text, Grants) -> Claim = granted(tool(Name)) ; Claim = (\+ granted(tool(Name))) ).

% A denial by the policy has its rule's proof instead.
fault_reason(Faults, Id-proof(error(Kind, Step, Message), [])) :-
    member(fault(_, Kind, Id, Message), Faults),
    Kind \== policy_denied,
    atom_string(Step, Id).

check_reason(Checks, Id-proof(check(Effect, Target, Detail), Because)) :-
    member(check(Id, Name, Target, Cover), Checks),
    atom_string(Effect, Name),
    cover_detail(Cover, Detail),
    (   Cover == vouched -> Because = [proof(release(Effect, Target), [])]
    ;   Cover == missing -> Because = [proof(\+ release(Effect, Target), [])]
    ;   Cover = issued(_) -> atom_string(Step, Id), Because = [proof(issue(Step), [])]
    ;   Because = []
    ).

rule_reason(policy(Name, Text, Program), Steps, Faults, Id-proof(rule(Head, Name:Line), Because)) :-
    Steps \== [],
    \+ memberchk(fault(_, invalid_policy, _, _), Faults),
    most_rules(Most),
    program_proofs(Program, Steps, all, Most, Proofs),
    member(Conclusion-Nodes, Proofs),
    conclusion(Conclusion, Id, Head, From-_),
    policy_line(Text, From, Line),
    maplist(node_proof(Name, Text), Nodes, Because).

conclusion(denied(Named, Reason, Span), Id, deny(Step, Reason), Span) :-
    ( Named == plan -> Id = none ; Id = Named ),
    atom_string(Step, Id).
conclusion(issued(Id, Span), Id, issue(Step), Span) :-
    atom_string(Step, Id).

node_proof(Name, Text, rule(Written, From-_, Nodes), proof(rule(Goal, Name:Line), Because)) :-
    !,
    goal(Written, Goal),
    policy_line(Text, From, Line),
    maplist(node_proof(Name, Text), Nodes, Because).
node_proof(_, _, Leaf, proof(Goal, [])) :-
    arg(1, Leaf, Written),
    goal(Written, Goal).

% The text is our own writing of a goal. One that was cut short stays text.
goal(Written, Goal) :-
    catch(term_string(Goal, Written, [double_quotes(string), module(system)]), error(syntax_error(_), _), Goal = Written).

%!  print_proof(+Proof) is det.
%
%   Writes Proof as an indented tree, with one claim to a line.

print_proof(Proof) :-
    print_tree(Proof, 0),
    nl.

print_tree(Proof, Indent) :-
    ( subsumes_term(proof(_, _), Proof) -> Proof = proof(Claim, Because) ; must_be(nonvar, Proof), type_error(proof, Proof) ),
    must_be(list, Because),
    \+ \+ ( numbervars(Claim, 0, _, [singletons(true)]), print_claim(Claim) ),
    Deeper is Indent + 2,
    forall(member(Reason, Because), ( format('~n~*c', [Deeper, 0'\s]), print_tree(Reason, Deeper) )).

print_claim(rule(Goal, File:Line)) :-
    !,
    print_claim(Goal),
    format('   % ~w:~d', [File, Line]).
print_claim(Claim) :-
    write_term(Claim, [quoted(true), numbervars(true), spacing(next_argument)]).

:- multifile user:portray/1.

% At the prompt, a whole proof shows as its tree.
user:portray(Proof) :-
    subsumes_term(proof(verdict(_), [proof(_, _)|_]), Proof),
    nl,
    print_tree(Proof, 0).
