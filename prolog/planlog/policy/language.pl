:- module(planlog_policy_language, [built_in/3, goal_class/2, entry/3]).
:- encoding(utf8).

/** <module> The closed list of what a policy may ask and conclude */

:- use_module(library(lists), [same_length/2]).

%!  built_in(?Name:atom, ?Class:atom, ?Parameters:list(atom)) is nondet.
%
%   A `fact` gives its arguments values, a `test` needs them to have values, and `logic` compares.

built_in(step,     fact,  ['Step', 'Op']).
built_in(effect,   fact,  ['Step', 'Effect', 'Target']).
built_in(reads,    fact,  ['Step', 'Path']).
built_in(writes,   fact,  ['Step', 'Path']).
built_in(after,    fact,  ['Step', 'Earlier']).
built_in(flows,    fact,  ['From', 'To']).
built_in(under,    test,  ['Path', 'Dir']).
built_in(overlaps, test,  ['Path', 'Path']).
built_in(glob,     test,  ['Pattern', 'Path']).
built_in(prefix,   test,  ['Prefix', 'Text']).
built_in(member,   logic, ['Item', 'List']).
built_in(=,        logic, ['A', 'B']).
built_in(\=,       logic, ['A', 'B']).
built_in(true,     logic, []).
built_in(false,    logic, []).
built_in(fail,     logic, []).

%!  goal_class(+Goal, ?Class:atom) is semidet.
%
%   Goal, as the reader gives it, is built in.

goal_class(goal(Name, Nodes, _), Class) :-
    built_in(Name, Class, Parameters),
    same_length(Nodes, Parameters).

%!  entry(?Name:atom, ?Class:atom, ?Parameters:list(atom)) is nondet.
%
%   The heads that planlog asks for. Every other head is a helper.

entry(deny,    rule,    ['Step', 'Reason']).
entry(issue,   rule,    ['Step']).
entry(accepts, example, ['Plan']).
entry(rejects, example, ['Plan']).
entry(rejects, example, ['Plan', 'Reason']).
entry(issues,  example, ['Plan']).
entry(holds,   example, ['Plan']).
