:- module(planlog_routing_proofs, [routing_proof/2]).
:- encoding(utf8).

/** <module> Why an op is routed as it is

A sentence is given only if the goals beside it hold, so the explanation cannot drift from the table.
*/

:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module('../ops').

%!  routing_proof(+Name:string, -Proof:list) is semidet.
%
%   Proof has a Sentence-Goals for each thing that is true of the op, and the route comes first.

routing_proof(Name, Proof) :-
    op_named(Name, Op),
    findall(Sentence-Texts,
            (   claim(Op, Goals, Format-Arguments),
                maplist(call, Goals),
                format(string(Sentence), Format, Arguments),
                maplist(goal_text, Goals, Texts)
            ),
            Proof).

claim(Op, [plan_native(Op), \+ expert_owned(Op, _)],
      "~w is plan_native: it needs no model, so it runs at the plan layer and no expert can be given it"-[Op]).
claim(Op, [expert_owned(Op, Expert)],
      "~w is expert_owned: it belongs to the ~w expert"-[Op, Expert]).
claim(Op, [op_route(Op, host_tool)],
      "~w is host_tool: it calls a function that the host provides"-[Op]).
claim(Op, [op_capability(Op, Capability)],
      "It needs the capability ~w"-[Capability]).
claim(Op, [op_effect_class(Op, external_effect)],
      "It is an external_effect: it needs an exact release, passes the boundary and leaves a receipt"-[]).
claim(Op, [op_effect_class(Op, observation)],
      "It is an observation: it changes nothing, and needs no release"-[]).
claim(Op, [op_effect_class(Op, orchestration)],
      "It is orchestration: each effect that it leads to needs an exact release of its own"-[]).
claim(Op, [direct_tool(Op)],
      "It may be offered to a model as a direct tool"-[]).
claim(Op, [\+ direct_tool(Op)],
      "It is never a direct tool, and is reached only through a plan"-[]).

goal_text(Goal, Text) :-
    copy_term(Goal, Copy),
    numbervars(Copy, 0, _, [singletons(true)]),
    format(string(Text), '~W', [Copy, [quoted(true), numbervars(true), spacing(next_argument)]]).
